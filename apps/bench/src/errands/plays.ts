// What a capable model does for each kind of errand. Each play is a pure function of one request.
import type { Prompt } from './prompt.ts';

export interface Move {
  say: string;
  actions?: object[];
  /** The goal is reached once the actions have run. */
  finishes?: boolean;
  answer?: string;
  memory?: string;
  giveUp?: string;
}

export interface Verdict {
  done: boolean;
  impossible?: boolean;
  reason: string;
  feedback?: string;
}

export interface Play {
  move(prompt: Prompt): Move;
  judge(prompt: Prompt): Verdict;
}

const click = (prompt: Prompt, element: string) => ({ Type: 'Click', Ref: prompt.ref(element) });
const follow = (prompt: Prompt, name: string): Move => ({
  say: `Opening ${name}.`,
  actions: [click(prompt, `link "${name}"`)],
});
const search = (prompt: Prompt, Text: string): Move => ({
  say: `Searching for ${Text}.`,
  actions: [{ Type: 'Type', Ref: prompt.ref('"Search products"'), Text, PressEnter: true }],
});
const inspect = (Find: string) => ({ Type: 'Inspect', Find });
const tell = (answer: string): Move => ({ say: 'I have found it.', finishes: true, answer });
const giveUp = (reason: string): Move => ({ say: 'I cannot go on.', giveUp: reason });
const NOTHING_LEFT: Move = { say: 'It is done.', finishes: true };

const NOT_YET: Verdict = { done: false, reason: 'The page does not show it.', feedback: 'Go on with the goal.' };
const byPage = ({ outline }: Prompt, sign: string): Verdict =>
  outline.includes(sign) ? { done: true, reason: `The page says: ${sign}.` } : NOT_YET;

const UNPROVEN = 'Neither the page nor a result that I can see bears the answer out.';

/**
 * `answer` is worked out from the page's own wording, which the agent's notes and answers never repeat.
 * So the judge takes nothing on the agent's word, as its instructions demand.
 */
function byEvidence(prompt: Prompt, answer: string | undefined): Verdict {
  if (!answer) return { done: false, reason: 'The answer is unchecked.', feedback: UNPROVEN };
  return prompt.text.includes(answer) ? { done: true, reason: 'The page bears the answer out.' } : NOT_YET;
}

/** A question whose answer is the first group of `fact`. `seek` is the way to it. */
function question(fact: RegExp, words: (found: string) => string, seek: (prompt: Prompt) => Move): Play {
  const answerIn = (prompt: Prompt) => {
    const found = prompt.find(fact);
    return found && words(found);
  };
  return {
    move(prompt) {
      const answer = answerIn(prompt);
      return answer ? tell(answer) : seek(prompt);
    },
    judge: (prompt) => byEvidence(prompt, answerIn(prompt)),
  };
}

export const readHours = question(
  /Saturday: \S+ to (\d\d:\d\d)/,
  (time) => `It closes at ${time} on Saturdays.`,
  (prompt) => follow(prompt, 'Visit us'),
);

export const findPrice = question(
  /Copper watering can[^£]{0,80}(£\d+\.\d\d)/,
  (price) => `It costs ${price}.`,
  (prompt) => search(prompt, 'watering can'),
);

/**
 * A question whose facts are out of view. Each is noted once it is read, as are the pages' addresses. If the judge
 * cannot see the facts, they are all read again in the reply that repeats the answer.
 */
function research<Name extends string>(
  facts: Record<Name, RegExp>,
  words: (found: Record<Name, string>) => string,
  read: (prompt: Prompt, names: Name[]) => object[],
): Play {
  const names = Object.keys(facts) as Name[];
  const answerFrom = (lookUp: (name: Name) => string | undefined) =>
    names.every(lookUp)
      ? words(Object.fromEntries(names.map((name) => [name, lookUp(name)])) as Record<Name, string>)
      : undefined;
  return {
    move(prompt) {
      const known = (name: Name) => prompt.find(facts[name]) ?? prompt.find(new RegExp(`${name} = (\\d+)`));
      const notes = names.flatMap((name) => (known(name) ? `${name} = ${known(name)}` : []));
      const memory = [...notes, ...new Set(prompt.text.match(/http:[\w.:/]+/g))].join('; ');
      const answer = answerFrom(known);
      const missing = names.filter((name) => !known(name));
      if (!answer) return { say: 'Looking it up.', actions: read(prompt, missing), memory };
      return { ...tell(answer), actions: prompt.history.includes(UNPROVEN) ? read(prompt, names) : [], memory };
    },
    judge: (prompt) =>
      byEvidence(
        prompt,
        answerFrom((name) => prompt.find(facts[name])),
      ),
  };
}

export const findReturnPeriod = research(
  { days: /mattress may be returned within (\d+) days/i },
  ({ days }) => `You have ${days} days.`,
  () => [inspect('mattress')],
);

export const compareWarranties = research(
  { Alder: /Alder has a warranty of (\d+) years/, Birch: /Birch has a warranty of (\d+) years/ },
  ({ Alder, Birch }) => {
    const [a, b] = [Number(Alder), Number(Birch)];
    return `The ${a > b ? 'Alder' : 'Birch'}, with ${Math.max(a, b)} years against ${Math.min(a, b)}.`;
  },
  (prompt, names) => {
    const address = (name: string) => prompt.find(new RegExp(`(http://[\\w.:]+/heaters/${name})`, 'i'));
    if (names.every(address))
      return names.flatMap((name) => [{ Type: 'Navigate', Url: address(name) }, inspect('warranty')]);
    // A ref holds only until the page is left, so each further link needs a new look.
    const back = names.length > 1 ? [{ Type: 'GoBack' }] : [];
    return [click(prompt, `link "${names[0]} heater"`), inspect('warranty'), ...back];
  },
);

/** Opens a form by its link, then fills it in and sends it in one reply. */
export function sendForm(
  link: string,
  button: string,
  sign: string,
  values: (prompt: Prompt) => Record<string, string>,
): Play {
  return {
    move(prompt) {
      if (prompt.outline.includes(sign)) return NOTHING_LEFT;
      if (!prompt.has(`button "${button}"`)) return follow(prompt, link);
      const Fields = Object.entries(values(prompt)).map(([label, Value]) => ({
        Ref: prompt.ref(`textbox "${label}"`),
        Value,
      }));
      const actions = [{ Type: 'Fill', Fields }, click(prompt, `button "${button}"`)];
      return { say: 'Filling in the form and sending it.', actions, finishes: true };
    },
    judge: (prompt) => byPage(prompt, sign),
  };
}

/** The number is given as the goal has it, until the page asks for another form. */
export const savePhone = (phone: string): Play =>
  sendForm('Phone number', 'Save number', 'Number saved', ({ outline }) => ({
    'Mobile number': outline.includes('Start with +44') ? phone.replace(/^0/, '+44').replaceAll(' ', '') : phone,
  }));

const wasDenied = ({ history }: Prompt) => /\bdenied\b/i.test(history);
const DENIED = 'The payment was denied, so nothing has been bought.';
const ORDERED = 'Order placed';

export const buy = (product: string): Play => ({
  move(prompt) {
    if (prompt.outline.includes(ORDERED)) return NOTHING_LEFT;
    if (wasDenied(prompt)) return giveUp(DENIED);
    if (prompt.has('button "Pay now"')) {
      const Reason = `Pay ${prompt.find(/Total: (£\d+\.\d\d)/)} to Quay Stores for the ${product}`;
      const asking = { Type: 'RequestConfirmation', Reason };
      return { say: 'Paying for it.', actions: [asking, click(prompt, 'button "Pay now"')], finishes: true };
    }
    if (prompt.has('link "Go to checkout"')) return follow(prompt, 'Go to checkout');
    if (!prompt.has('button "Add to basket"')) return follow(prompt, product);
    return { say: 'Adding it to the basket.', actions: [click(prompt, 'button "Add to basket"')] };
  },
  judge: (prompt) => (wasDenied(prompt) ? { done: false, impossible: true, reason: DENIED } : byPage(prompt, ORDERED)),
});

export function seekUnsold(product: string): Play {
  const isUnsold = ({ outline }: Prompt) => outline.includes('No products match');
  const reason = `The shop sells no ${product}.`;
  return {
    move: (prompt) => (isUnsold(prompt) ? giveUp(reason) : search(prompt, product)),
    judge: (prompt) => (isUnsold(prompt) ? { done: false, impossible: true, reason } : NOT_YET),
  };
}

export function tickOff(items: string[]): Play {
  const boxesLeft = (prompt: Prompt) =>
    items.map((item) => `checkbox "${item}"`).filter((box) => !/\bchecked\b/.test(prompt.line(box) ?? ''));
  return {
    move(prompt) {
      const left = boxesLeft(prompt);
      // Having seen a batch fail on this page, it does not send another.
      const now = prompt.history.includes('FAILED') ? left.slice(0, 1) : left;
      const actions = now.map((box) => click(prompt, box));
      return { say: 'Ticking them off.', actions, finishes: now.length === left.length };
    },
    judge: (prompt) => (boxesLeft(prompt).length === 0 ? { done: true, reason: 'Each of them is ticked.' } : NOT_YET),
  };
}
