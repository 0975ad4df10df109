import {
  TIMED_OUT,
  WheelhouseError,
  ignore,
  within,
  type ServerToolDefinition,
  type VoiceListener,
} from '@wheelhouse/base';
import type { Call } from '../dialogue/dialogue.ts';
import {
  browserInstructions,
  isOurs,
  newID,
  outputItems,
  type RealtimeConnection,
  type RealtimeServerEvent,
  type Send,
  type SessionSettings,
} from '../protocol.ts';
import { RealtimeConversation } from './conversation.ts';
import { Watchdog, type WatchdogOptions } from './watchdog.ts';

/** The errors that come when one of our events races with one of the service's. `RealtimeConversation` handles them. */
const RACE_ERRORS = ['response_cancel_not_active', 'conversation_already_has_active_response'];

const CHECK_AFTER_MS = 3000;
const TRY_AGAIN = { forPeople: 'The voice agent could not answer. Please say that again.' };

const NOT_RUN = 'Not run, because you were interrupted. Call it again if it is still wanted.';

interface SessionOwner {
  onCall(call: Call): void;
  /** Comes after the session has taken the event into account. */
  onEvent(event: RealtimeServerEvent): void;
  onFree(): void;
}

/** The state of one connection to the model. A reconnection starts a new one. */
export class ModelSession extends RealtimeConversation {
  readonly registration: ToolRegistration;
  /** Whether the service writes down what people say. */
  transcribes = false;
  readonly #watchdog: Watchdog;
  #heardAt = performance.now();
  readonly #called = new Set<string>();
  /** The settings without transcription, until the service has answered those with it. */
  #fallback: { eventID: string; settings: SessionSettings } | undefined;
  #transcriptionRefusal: string | undefined;

  constructor(
    private readonly connection: RealtimeConnection,
    definitions: ServerToolDefinition[],
    private readonly listener: VoiceListener & WatchdogOptions,
    private readonly owner: SessionOwner,
  ) {
    super(
      (event) => connection.send(event),
      () => owner.onFree(),
      listener,
    );
    this.registration = new ToolRegistration(this.send, definitions);
    this.#watchdog = new Watchdog(listener);
    connection.on('event', this.#receive);
    hasErrorEvents(connection).on('error', ignore);
  }

  /** If the service refuses these settings, they are sent again without transcription, which a talk can do without. */
  begin(settings: SessionSettings = {}): void {
    const eventID = this.registration.begin(settings);
    const { transcription, ...input } = settings.audio?.input ?? {};
    if (transcription) this.#fallback = { eventID, settings: { ...settings, audio: { ...settings.audio, input } } };
  }

  override get owesResponse(): boolean {
    return super.owesResponse || this.#watchdog.awaitsResponse;
  }

  override respond(mayCallTools: boolean): void {
    this.#watchdog.expect('response');
    super.respond(mayCallTools);
  }

  /** A service that hangs does not even say that it hears speech. One that works answers an empty update. */
  checkAlive(): void {
    if (this.#watchdog.isWaiting || performance.now() - this.#heardAt < CHECK_AFTER_MS) return;
    this.#watchdog.expect('sign');
    this.send({ type: 'session.update', event_id: newID(), session: { type: 'realtime' } });
  }

  override close(): void {
    this.#watchdog.stop();
    this.connection.off('event', this.#receive);
    super.close();
    this.registration.fail(new WheelhouseError('unavailable', 'The connection closed before the session was ready.'));
  }

  readonly #receive = (event: RealtimeServerEvent): void => {
    this.#heardAt = performance.now();
    this.#watchdog.follow(event);
    if (event.type === 'error' && this.#fallBack(event.error)) return;
    if (event.type === 'session.updated' && event.session.type === 'realtime') this.#updated(event.session);
    this.registration.follow(event);
    this.follow(event);
    this.#findCall(event, this.isCutOff(event));
    this.#reportError(event);
    this.owner.onEvent(event);
  };

  #fallBack({ event_id, param, message }: Extract<RealtimeServerEvent, { type: 'error' }>['error']): boolean {
    const fallback = this.#fallback;
    if (!fallback || (event_id !== fallback.eventID && !param?.includes('transcription'))) return false;
    this.#fallback = undefined;
    this.#transcriptionRefusal = message;
    this.registration.begin(fallback.settings);
    return true;
  }

  #updated({ audio }: SessionSettings): void {
    this.transcribes = Boolean(audio?.input?.transcription);
    if (this.transcribes) this.#fallback = undefined;
    const refusal = this.#transcriptionRefusal;
    this.#transcriptionRefusal = undefined;
    // Only now is it certain that transcription was the cause.
    if (refusal !== undefined)
      this.listener.onError?.(
        new WheelhouseError('unsupported', `What people say will not be transcribed. ${refusal}`, {
          forPeople: 'The agent hears what people say, but it will not be written down.',
        }),
      );
  }

  /** The service ends the arguments of an interrupted call too, and only its item says that they are incomplete. */
  #findCall(event: RealtimeServerEvent, cutOff: boolean): void {
    if (event.type === 'response.function_call_arguments.done' && event.arguments.trimEnd().endsWith('}')) {
      this.#call(event.call_id, event, cutOff);
    }
    if (event.type === 'response.output_item.done' && event.item.type === 'function_call' && event.item.call_id) {
      this.#call(event.item.call_id, event.item, cutOff || event.item.status === 'incomplete');
    }
    if (event.type === 'response.done') this.#called.clear();
  }

  /** A call that was cut off is not run: the model was interrupted while making it, so it may no longer be wanted. */
  #call(callID: string, { name, arguments: args }: { name: string; arguments: string }, cutOff: boolean): void {
    if (this.#called.has(callID) || this.registration.isHostTool(name)) return;
    this.#called.add(callID);
    const answer = (reply: { text: string }) => outputItems(callID, reply).forEach((item) => this.add(item, !cutOff));
    if (cutOff) answer({ text: NOT_RUN });
    else this.owner.onCall({ name, args, answer });
  }

  #reportError(event: RealtimeServerEvent): void {
    if (event.type === 'response.done' && event.response.status === 'failed') {
      const { code, type } = event.response.status_details?.error ?? {};
      const cause = code ?? type ?? 'no reason given';
      this.listener.onError?.(
        new WheelhouseError('unavailable', `The voice model failed to answer (${cause}).`, TRY_AGAIN),
      );
    }
    if (event.type === 'conversation.item.input_audio_transcription.failed') {
      const cause = event.error.code ?? event.error.type ?? 'no reason given';
      this.listener.onError?.(new Error(`Some speech could not be transcribed (${cause}).`, { cause: event.error }));
    }
    if (event.type !== 'error') return;
    const { code, event_id } = event.error;
    if (code === 'session_expired' || (isOurs(event_id) && RACE_ERRORS.includes(code ?? ''))) return;
    this.listener.onError?.(new VoiceModelError(event.error));
  }
}

/** The service's message may quote a key, so it goes only to the log, as the cause. */
class VoiceModelError extends WheelhouseError {
  constructor(cause: { code?: string | null; type: string }) {
    super('unavailable', `The voice model reported an error (${cause.code ?? cause.type}).`, {
      cause,
      forPeople: 'The voice agent ran into a problem. If it does not answer, say that again.',
    });
  }
}

/** The SDK turns each error event into an unhandled rejection, unless somebody listens under this name too. */
const hasErrorEvents = (connection: RealtimeConnection) =>
  connection as unknown as { on(name: 'error', listener: () => void): unknown };

const READY_TIMEOUT_MS = 15_000;
/** Stops an endless exchange of updates with a service that keeps dropping the tools. */
const MAX_TRIES = 10;

/** Keeps the browser's tools and instructions in a session, beside whatever its host puts there, before or later. */
class ToolRegistration {
  /** Resolves once the session has the tools. */
  readonly ready: Promise<void>;
  readonly #rules = browserInstructions();
  readonly #updates = new Set<string>();
  #hostTools: (string | undefined)[] = [];
  #settle: (error?: Error) => void = ignore;

  constructor(
    private readonly send: Send,
    private readonly definitions: ServerToolDefinition[],
  ) {
    const settled = new Promise<void>(
      (resolve, reject) => (this.#settle = (error) => (error ? reject(error) : resolve())),
    );
    this.ready = within(settled, READY_TIMEOUT_MS).then((outcome) => {
      if (outcome !== TIMED_OUT) return;
      const late = `The Realtime session did not take the tools within ${READY_TIMEOUT_MS / 1000} s. Attach once its socket is open.`;
      throw new WheelhouseError('unavailable', late);
    });
  }

  /** Even an empty update is answered with all that the session holds. Returns the update's id. */
  begin(settings: SessionSettings): string {
    return this.#update(settings);
  }

  isHostTool(name: string): boolean {
    return this.#hostTools.includes(name);
  }

  /** Does nothing once it is ready. */
  fail(error: Error): void {
    this.#settle(error);
  }

  follow(event: RealtimeServerEvent): void {
    if (event.type === 'session.updated' && event.session.type === 'realtime') this.#complete(event.session);
    if (event.type !== 'error') return;
    const { code, message, event_id } = event.error;
    if (code === 'invalid_api_key') this.fail(keyRefused());
    else if (code === 'model_not_found' || this.#updates.has(event_id ?? ''))
      this.fail(new WheelhouseError('bad-input', `The Realtime session refused its settings. ${message}`));
  }

  #complete({ tools = [], instructions = '' }: SessionSettings): void {
    const names = this.definitions.map(({ Name }) => Name);
    const theirs = tools.filter((tool) => !('name' in tool && names.includes(tool.name ?? '')));
    this.#hostTools = theirs.map((tool) => ('name' in tool ? tool.name : undefined));
    const hasRules = instructions.includes(this.#rules);
    if (hasRules && tools.length - theirs.length === names.length) {
      this.#updates.clear();
      return this.#settle();
    }
    if (this.#updates.size >= MAX_TRIES) return;
    const ours = this.definitions.map(({ Name, Description, ParametersSchema }) => ({
      type: 'function' as const,
      name: Name,
      description: Description,
      parameters: ParametersSchema,
    }));
    this.#update({
      tools: [...theirs, ...ours],
      instructions: hasRules ? instructions : `${instructions}\n\n${this.#rules}`.trim(),
    });
  }

  #update(settings: SessionSettings): string {
    const event_id = newID();
    this.#updates.add(event_id);
    this.send({ type: 'session.update', event_id, session: { ...settings, type: 'realtime' } });
    return event_id;
  }
}

/** The service's own message quotes part of the key, and everyone in a meeting may see this one. */
export const keyRefused = (): WheelhouseError =>
  new WheelhouseError('unauthenticated', 'The voice model refused the API key. Check OPENAI_API_KEY.');
