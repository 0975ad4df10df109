import {
  ANONYMOUS,
  type AutoGrant,
  type ControlChange,
  type Floor,
  type FloorHolder,
  type Person,
  type RemoteBrowserControlMode,
} from '@wheelhouse/base';

const MAX_REQUESTS = 1000;

export interface ControlPolicy {
  mode: RemoteBrowserControlMode;
  autoGrant: AutoGrant;
  /** How long a person who has lost their connection keeps their place. */
  graceMs: number;
  /** How long a holder may send no input. */
  idleMs: number;
}

/** Without a `ParticipantID`, the host speaks for whichever person is driving, or has waited longest. */
export type ControlCommand =
  | { Kind: 'request' | 'take' | 'rename'; Person: Person }
  | { Kind: 'grant'; To: FloorHolder; ParticipantID?: string }
  | { Kind: 'yield'; Who: FloorHolder; ParticipantID?: string }
  | { Kind: 'decline' | 'cover'; ParticipantID?: string }
  | { Kind: 'uncover'; ParticipantID?: string; Facilitates?: boolean }
  | { Kind: 'leave' | 'return' | 'expire'; ParticipantID: string }
  | { Kind: 'help'; Reason: string }
  | { Kind: 'idle' };

type Transition = { refusal: string } | { floor: Floor; change?: ControlChange; who?: Person; was?: Person };

const is = (id: string | undefined) => (person: { ParticipantID: string } | null) =>
  person !== null && (id === undefined || person.ParticipantID === id);
const isNot = (id: string) => (person: { ParticipantID: string }) => person.ParticipantID !== id;

/** Whether this person, or with no id any person, is driving. */
export const holds = (floor: Floor, participantID?: string): boolean => is(participantID)(floor.Holder);

export function agentFloor(now: number): Floor {
  return { FloorHolder: 'Agent', Holder: null, Since: now, Requests: [], Away: [], Help: null, PrivateTo: null };
}

/** The whole of the control policy. */
export function transition(policy: ControlPolicy, floor: Floor, command: ControlCommand, now: number): Transition {
  const needsPeople = ['request', 'take', 'help'].includes(command.Kind) || ('To' in command && command.To === 'Human');
  if (needsPeople && policy.mode !== 'Collaborative') {
    return {
      refusal: `This session is ${policy.mode}, so only the agent drives. Start a Collaborative one to share the wheel.`,
    };
  }
  switch (command.Kind) {
    case 'request':
      return request(floor, command.Person);
    case 'take':
      return holds(floor, command.Person.ParticipantID) ? { floor } : toPerson(floor, command.Person, now);
    case 'grant':
      return command.To === 'Agent' ? reclaim(floor, now) : grant(floor, command.ParticipantID, now);
    case 'decline': {
      const person = floor.Requests.find(is(command.ParticipantID));
      return person ? unqueue(floor, person.ParticipantID, 'declined') : notWaiting(command.ParticipantID);
    }
    case 'yield': {
      const id = command.ParticipantID ?? ANONYMOUS.ParticipantID;
      if (command.Who === 'Agent' || !holds(floor, command.ParticipantID)) return unqueue(floor, id, 'withdrawn');
      // Only the person who covered the page knows that it is fit to be seen again.
      const PrivateTo = holds(floor, floor.PrivateTo?.ParticipantID) ? null : floor.PrivateTo;
      return toAgent({ ...without(floor, id), PrivateTo }, 'yielded', now);
    }
    case 'leave': {
      const who = placeOf(floor, command.ParticipantID);
      if (!who || floor.Away.some(is(who.ParticipantID))) return { floor };
      const Away = [...floor.Away, { ParticipantID: who.ParticipantID, Until: now + policy.graceMs }];
      return { floor: { ...floor, Away }, change: 'away', who };
    }
    case 'return': {
      const Away = floor.Away.filter(isNot(command.ParticipantID));
      if (Away.length === floor.Away.length) return { floor };
      return { floor: { ...floor, Away }, change: 'back', who: placeOf(floor, command.ParticipantID) };
    }
    case 'expire':
      return holds(floor, command.ParticipantID)
        ? toAgent(floor, 'dropped', now)
        : unqueue(floor, command.ParticipantID, 'withdrawn');
    case 'rename':
      return rename(floor, command.Person);
    case 'idle':
      return floor.Holder ? toAgent(floor, 'idle', now) : { floor };
    case 'help':
      return { floor: { ...floor, Help: command.Reason }, change: 'help-asked' };
    case 'cover':
      return cover(floor, command.ParticipantID);
    case 'uncover':
      return uncover(floor, command.ParticipantID, command.Facilitates);
  }
}

const NO_GRANT_AFTER: ControlChange[] = ['reclaimed', 'declined', 'withdrawn', 'away', 'help-dismissed', 'renamed'];

/** The grant that `AutoGrant` makes after a change. None follows a reclaim, which is unconditional. */
export function automaticGrant(
  { autoGrant }: ControlPolicy,
  floor: Floor,
  change: ControlChange,
): ControlCommand | undefined {
  const invites = autoGrant === 'when-free' || (autoGrant === 'on-help' && floor.Help !== null);
  if (!invites || floor.Holder || NO_GRANT_AFTER.includes(change)) return undefined;
  const next = floor.Requests.find(
    ({ ParticipantID }) =>
      !floor.Away.some(is(ParticipantID)) && (!floor.PrivateTo || is(ParticipantID)(floor.PrivateTo)),
  );
  return next && { Kind: 'grant', To: 'Human', ParticipantID: next.ParticipantID };
}

/** The next thing that time alone will bring about. `activeAt` is when the holder last sent input. */
export function nextDeadline(
  policy: ControlPolicy,
  floor: Floor,
  activeAt: number,
): { at: number; command: ControlCommand } | undefined {
  const deadlines = floor.Away.map(({ ParticipantID, Until }): { at: number; command: ControlCommand } => ({
    at: Until,
    command: { Kind: 'expire', ParticipantID },
  }));
  if (floor.Holder) deadlines.push({ at: Math.max(activeAt, floor.Since) + policy.idleMs, command: { Kind: 'idle' } });
  return deadlines.sort((a, b) => a.at - b.at)[0];
}

function placeOf(floor: Floor, id: string): Person | undefined {
  return [floor.Holder, ...floor.Requests].find(is(id)) ?? undefined;
}

function without(floor: Floor, id: string): Floor {
  return { ...floor, Requests: floor.Requests.filter(isNot(id)), Away: floor.Away.filter(isNot(id)) };
}

function notWaiting(id: string | undefined): Transition {
  const who = id === undefined ? 'Nobody has' : 'That person has not';
  return { refusal: `${who} asked for the wheel. A person must request control first.` };
}

function request(floor: Floor, who: Person): Transition {
  if (placeOf(floor, who.ParticipantID)) return { floor };
  if (floor.Requests.length >= MAX_REQUESTS) return { refusal: `${MAX_REQUESTS} people are waiting. Ask again later.` };
  return { floor: { ...floor, Requests: [...floor.Requests, who] }, change: 'requested', who };
}

function rename(floor: Floor, who: Person): Transition {
  const { Holder, Requests, PrivateTo } = floor;
  const isThem = is(who.ParticipantID);
  const was = [Holder, PrivateTo, ...Requests].find(isThem);
  if (!was) return { floor };
  const named = <Place extends Person | null>(person: Place) => (isThem(person) ? who : person);
  const renamed = { ...floor, Holder: named(Holder), Requests: Requests.map(named), PrivateTo: named(PrivateTo) };
  return { floor: renamed, change: 'renamed', who, was };
}

function unqueue(floor: Floor, id: string, change: ControlChange): Transition {
  const who = floor.Requests.find(is(id));
  return who ? { floor: without(floor, id), change, who } : { floor };
}

function grant(floor: Floor, id: string | undefined, now: number): Transition {
  const who = floor.Requests.find(is(id));
  return who ? toPerson(floor, who, now) : notWaiting(id);
}

function reclaim(floor: Floor, now: number): Transition {
  const { ParticipantID } = ANONYMOUS;
  if (floor.Holder) return toAgent(without(floor, ParticipantID), 'reclaimed', now);
  if (floor.Help === null) return unqueue(floor, ParticipantID, 'withdrawn');
  return { floor: { ...without(floor, ParticipantID), Help: null }, change: 'help-dismissed' };
}

function toPerson(floor: Floor, who: Person, now: number): Transition {
  const Requests = floor.Requests.filter(isNot(who.ParticipantID));
  const Away = floor.Away.filter(isNot(floor.Holder?.ParticipantID ?? ''));
  return { floor: { ...floor, FloorHolder: 'Human', Holder: who, Since: now, Requests, Away }, change: 'granted', who };
}

function toAgent(floor: Floor, change: ControlChange, now: number): Transition {
  const who = floor.Holder ?? undefined;
  const Away = floor.Away.filter(isNot(who?.ParticipantID ?? ''));
  return { floor: { ...floor, FloorHolder: 'Agent', Holder: null, Since: now, Away, Help: null }, change, who };
}

function cover(floor: Floor, id: string | undefined): Transition {
  const { Holder, PrivateTo } = floor;
  if (!Holder || !holds(floor, id))
    return { refusal: 'Only the person driving can make the page private. Request control first.' };
  if (!PrivateTo) return { floor: { ...floor, PrivateTo: Holder }, change: 'covered', who: Holder };
  return holds(floor, PrivateTo.ParticipantID) ? { floor } : stillPrivate(PrivateTo);
}

function uncover(floor: Floor, id: string | undefined, facilitates = false): Transition {
  const { PrivateTo } = floor;
  if (!PrivateTo) return { floor };
  if (!is(id)(PrivateTo)) {
    if (!facilitates) return stillPrivate(PrivateTo);
    if (holds(floor, PrivateTo.ParticipantID)) {
      return { refusal: `${PrivateTo.Name} is driving in private. Take the wheel back first, then show the page.` };
    }
  }
  return { floor: { ...floor, PrivateTo: null }, change: 'uncovered', who: PrivateTo };
}

function stillPrivate({ Name }: Person): Transition {
  return { refusal: `The page is private to ${Name}. Only they, or a facilitator, can show it again.` };
}
