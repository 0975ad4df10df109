import {
  WheelhouseError,
  type ContextNote,
  type Person,
  type ToolChannel,
  type TranscriptLine,
  type VoiceAgent,
  type VoiceListener,
} from '@wheelhouse/base';
import { Dialogue, type Pacing } from '../dialogue/dialogue.ts';
import {
  noteItem,
  noteItems,
  resultItems,
  runTool,
  typedItem,
  type ConversationItem,
  type RealtimeConnection,
  type RealtimeServerEvent,
  type SessionSettings,
} from '../protocol.ts';
import { MicrophoneFeed, hasSound } from './audio.ts';
import { ModelSession } from './model-session.ts';
import { Transcript } from './transcript.ts';
import type { WatchdogOptions } from './watchdog.ts';

const SOMEONE: Person = { ParticipantID: 'user', Name: 'User' };

export interface RealtimeAgentOptions extends VoiceListener, Pacing, WatchdogOptions {
  /** Sent as a `session.update`. The browser's tools and instructions are added to whatever the session then has. */
  session?: SessionSettings;
  /** Aborting it closes the agent. */
  signal?: AbortSignal;
}

/** A browser's tools and notes in a Realtime conversation. It outlives any one connection to the model. */
export class RealtimeAgent implements VoiceAgent {
  readonly #dialogue: Dialogue;
  readonly #transcript: Transcript;
  readonly #microphone = new MicrophoneFeed();
  readonly #lifetime = new AbortController();
  #session: ModelSession | undefined;
  /** `between` lasts from a drop until the next session has been briefed. */
  #phase: 'starting' | 'talking' | 'between' = 'starting';
  #owesResponse = false;
  #speaker = SOMEONE;

  constructor(
    private readonly channel: ToolChannel,
    private readonly options: RealtimeAgentOptions = {},
  ) {
    options.signal?.throwIfAborted();
    options.signal?.addEventListener('abort', () => this.close(), { signal: this.closed });
    this.#transcript = new Transcript(options);
    this.#dialogue = new Dialogue(channel, options, { AsksApproval: true });
  }

  /** Aborts when the agent closes. */
  get closed(): AbortSignal {
    return this.#lifetime.signal;
  }

  /** Moves to a new, open connection, and tells its model the page and the conversation so far. */
  async attach(connection: RealtimeConnection): Promise<void> {
    this.closed.throwIfAborted();
    this.detach();
    const dialogue = this.#dialogue;
    const session = new ModelSession(connection, this.channel.GetServerToolDefinitions(), this.options, {
      onCall: (call) => dialogue.calls.start(call),
      onEvent: (event) => this.#follow(event),
      onFree: () => dialogue.proceed(),
    });
    this.#session = session;
    session.begin(this.options.session);
    const [page] = await Promise.all([pageBriefing(this.channel), session.registration.ready]);
    if (this.#session !== session) throw new WheelhouseError('unavailable', 'The connection closed as it opened.');
    const earlier =
      this.#phase === 'between' ? recap(this.#transcript.recent, dialogue.backlog.told, dialogue.goal.isUnderWay) : [];
    for (const item of [...earlier, ...page]) session.add(item, this.#owesResponse);
    this.#phase = 'talking';
    this.#owesResponse = false;
    this.#microphone.connect(session.send);
    this.options.onStatus?.('connected');
    dialogue.join(session);
  }

  /** Detaches from a connection that has dropped. Calls and the goal run on, and their results wait for the next. */
  detach(): void {
    if (this.#phase === 'talking') {
      this.#phase = 'between';
      this.#owesResponse = this.#session?.owesResponse ?? false;
    }
    this.#session?.close();
    this.#session = undefined;
    this.#dialogue.leave();
    this.#microphone.disconnect();
    this.#transcript.flush();
  }

  hear(audio: Uint8Array, speaker = SOMEONE): void {
    if (this.closed.aborted) return;
    this.#speaker = speaker;
    this.#microphone.add(audio);
    if (this.#phase === 'talking' && hasSound(audio)) this.#session?.checkAlive();
  }

  read(text: string, speaker = SOMEONE): void {
    if (this.closed.aborted || !text.trim()) return;
    this.#transcript.add({ speaker, text });
    const items = [typedItem(speaker === SOMEONE ? text : typedBy({ speaker, text }))];
    // The next session reads it in the recap.
    if (this.#phase === 'between') this.#owesResponse = true;
    else this.#dialogue.backlog.hold({ items, needsResponse: true });
    this.interrupt(speaker);
  }

  /** What a barge-in does, for a host that detects speech itself: stops the voice, the response and the goal. */
  interrupt(speaker = this.#speaker): void {
    this.#session?.cutOff();
    this.#dialogue.interrupt(this.options.onBargeIn?.(speaker));
    this.#dialogue.proceed();
  }

  /** Use it in place of `response.create`, such as after answering a tool of your own. It waits until nobody is speaking. */
  respond(): void {
    if (this.#phase === 'talking') this.#session?.needResponse();
    else this.#owesResponse = true;
    this.#dialogue.proceed();
  }

  close(reason?: Error): void {
    if (this.closed.aborted) return;
    this.#lifetime.abort(reason ?? new WheelhouseError('unavailable', 'The voice agent has been closed.'));
    this.detach();
    this.#dialogue.close();
    this.options.onStatus?.('closed', reason);
  }

  #follow(event: RealtimeServerEvent): void {
    switch (event.type) {
      case 'input_audio_buffer.speech_started':
        return this.interrupt();
      case 'input_audio_buffer.committed':
        if (this.#session?.transcribes) this.#transcript.expect(event.item_id, this.#speaker);
        return;
      case 'conversation.item.input_audio_transcription.failed':
        return this.#transcript.fill(event.item_id, { speaker: this.#speaker, text: '' });
      case 'conversation.item.input_audio_transcription.completed':
        return this.#transcript.fill(event.item_id, { speaker: this.#speaker, text: event.transcript });
      case 'response.output_audio_transcript.done':
        return this.#transcript.add({ speaker: null, text: event.transcript }, event.item_id);
      case 'conversation.item.truncated':
        return this.#transcript.cutShort(event.item_id);
      case 'response.output_item.done':
        if (event.item.type === 'message' && event.item.status === 'incomplete' && event.item.id)
          this.#transcript.cutShort(event.item.id);
        return;
      case 'response.output_text.done':
        return this.#transcript.add({ speaker: null, text: event.text });
      case 'response.done': {
        const { input_tokens = 0, output_tokens = 0, input_token_details } = event.response.usage ?? {};
        return this.options.onUsage?.({
          ModelCalls: 1,
          InputTokens: input_tokens,
          CachedInputTokens: input_token_details?.cached_tokens ?? 0,
          OutputTokens: output_tokens,
        });
      }
      default:
    }
  }
}

/** Gives a browser to a Realtime session of the host's own. Resolves once the session has the tools. */
export async function attachRealtime(
  channel: ToolChannel,
  connection: RealtimeConnection,
  options?: RealtimeAgentOptions,
): Promise<RealtimeAgent> {
  const agent = new RealtimeAgent(channel, options);
  await agent.attach(connection).catch((error: Error) => {
    agent.close(error);
    throw error;
  });
  return agent;
}

/** A page that is busy is not waited for: the model can look for itself. */
const INSPECT_TIMEOUT_MS = 1500;

const typedBy = ({ speaker, text }: TranscriptLine): string => `${JSON.stringify(speaker?.Name)}: ${text}`;

/** The page's outline, or why it cannot be read. Nothing in the browser changes. */
async function pageBriefing(channel: ToolChannel): Promise<ConversationItem[]> {
  const reply = await runTool(channel, 'browser_Inspect', {}, { Signal: AbortSignal.timeout(INSPECT_TIMEOUT_MS) });
  return resultItems('browser_Inspect', '{}', reply);
}

/** What a new model session needs, to go on where the last one stopped. */
function recap(
  lines: readonly TranscriptLine[],
  standing: Iterable<ContextNote>,
  goalIsUnderWay: boolean,
): ConversationItem[] {
  const said = lines.map((line): ConversationItem =>
    line.speaker
      ? typedItem(typedBy(line))
      : { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: line.text }] },
  );
  const goal = goalIsUnderWay ? ' Your goal is still running, and its result will follow.' : '';
  return [
    ...said,
    ...[...standing].filter(({ topic }) => goalIsUnderWay || topic !== 'goal-outlook').flatMap(noteItems),
    noteItem(
      `Your connection was renewed. The browser is as it was. Go on without a greeting, and redo nothing.${goal}`,
    ),
  ];
}
