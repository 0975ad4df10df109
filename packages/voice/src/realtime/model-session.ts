import { WheelhouseError, type ServerToolDefinition, type VoiceListener } from '@wheelhouse/base';
import { outputItems } from '../dialogue/items.ts';
import type { Call } from '../dialogue/tool-calls.ts';
import { isOurs, type RealtimeConnection, type RealtimeServerEvent } from './protocol.ts';
import { RealtimeConversation } from './realtime-conversation.ts';
import { Registration } from './registration.ts';

/** What comes of an event of ours that crossed one of the service's. `Turns` has dealt with it. */
const CROSSINGS = ['response_cancel_not_active', 'conversation_already_has_active_response'];

const NOT_RUN = 'Not run, because you were interrupted. Call it again if it is still wanted.';

interface FunctionCall {
  callID: string;
  name: string;
  args: string;
  /** The model was interrupted while it made the call, so nobody may want it now. */
  cutOff: boolean;
}

interface SessionOwner {
  onCall(call: Call): void;
  /** Comes after the session has taken the event into account. */
  onEvent(event: RealtimeServerEvent): void;
  onFree(): void;
}

/** All that belongs to one connection to the model, and is lost with it. */
export class ModelSession extends RealtimeConversation {
  readonly registration: Registration;
  readonly #called = new Set<string>();

  constructor(
    private readonly connection: RealtimeConnection,
    definitions: ServerToolDefinition[],
    private readonly listener: VoiceListener,
    private readonly owner: SessionOwner,
  ) {
    super(
      (event) => connection.send(event),
      () => owner.onFree(),
      listener,
    );
    this.registration = new Registration(this.send, definitions);
    connection.on('event', this.#receive);
    hasErrorEvents(connection).on('error', ignore);
  }

  override close(): void {
    this.connection.off('event', this.#receive);
    super.close();
    this.registration.fail(new WheelhouseError('unavailable', 'The connection closed before the session was ready.'));
  }

  readonly #receive = (event: RealtimeServerEvent): void => {
    this.registration.follow(event);
    this.follow(event);
    this.#noticeCall(event, this.isCutOff(event));
    this.#noticeFault(event);
    this.owner.onEvent(event);
  };

  /** The service ends the arguments of an interrupted call too, and only its item says that they are incomplete. */
  #noticeCall(event: RealtimeServerEvent, cutOff: boolean): void {
    if (event.type === 'response.function_call_arguments.done' && event.arguments.trimEnd().endsWith('}')) {
      this.#call({ callID: event.call_id, name: event.name, args: event.arguments, cutOff });
    }
    if (event.type === 'response.output_item.done' && event.item.type === 'function_call' && event.item.call_id) {
      const { call_id: callID, name, arguments: args, status } = event.item;
      this.#call({ callID, name, args, cutOff: cutOff || status === 'incomplete' });
    }
    if (event.type === 'response.done') this.#called.clear();
  }

  #call({ callID, name, args, cutOff }: FunctionCall): void {
    if (this.#called.has(callID) || this.registration.isHostTool(name)) return;
    this.#called.add(callID);
    const answer = (reply: { text: string }) => outputItems(callID, reply).forEach((item) => this.add(item, !cutOff));
    if (cutOff) answer({ text: NOT_RUN });
    else this.owner.onCall({ name, args, answer });
  }

  #noticeFault(event: RealtimeServerEvent): void {
    if (event.type === 'response.done' && event.response.status === 'failed') {
      const { code, type } = event.response.status_details?.error ?? {};
      const cause = code ?? type ?? 'no reason given';
      this.listener.onError?.(new WheelhouseError('unavailable', `The voice model failed to answer (${cause}).`));
    }
    if (event.type !== 'error') return;
    const { code, message, event_id } = event.error;
    if (code === 'session_expired' || (isOurs(event_id) && CROSSINGS.includes(code ?? ''))) return;
    this.listener.onError?.(new Error(`The voice model reported an error. ${message}`, { cause: event.error }));
  }
}

const ignore = () => undefined;

/** The SDK turns each error event into an unhandled rejection, unless somebody listens under this name too. */
const hasErrorEvents = (connection: RealtimeConnection) =>
  connection as unknown as { on(name: 'error', listener: () => void): unknown };
