import { once } from 'node:events';
import { connect } from 'node:net';
import { setTimeout as pause } from 'node:timers/promises';
import { VOICE_SAMPLE_RATE, WheelhouseError, ignore, keepAlive, messageOf, type ToolChannel } from '@wheelhouse/base';
import type { OpenAI } from 'openai';
import type { OpenAIRealtimeWS } from 'openai/realtime/ws';
import pRetry from 'p-retry';
import { defaultPersona, type SessionSettings } from '../protocol.ts';
import { keyRefused } from './model-session.ts';
import { RealtimeAgent, type RealtimeAgentOptions } from './realtime-agent.ts';

export const DEFAULT_VOICE_MODEL = 'gpt-realtime-2.1';
/** Its sibling `gpt-live-transcribe` cannot be used with the service's turn detection. */
const DEFAULT_TRANSCRIPTION_MODEL = 'gpt-transcribe';
/** A service that takes each connection and then drops it is not dialled in a tight loop. */
const MIN_CALL_MS = 1000;

export interface VoiceAgentOptions extends Omit<RealtimeAgentOptions, 'onHung'> {
  /** Default: one made from `OPENAI_API_KEY` and `OPENAI_BASE_URL`. */
  client?: OpenAI;
  /** Default: `gpt-realtime-2.1`. */
  model?: string;
  /** Writes down what people say, or `off`. The agent hears them either way. Default: `gpt-transcribe`. */
  transcriptionModel?: string;
  /** Default: `marin`. */
  voice?: string;
  /** Who the agent is. How to use the browser is added to it. */
  instructions?: string;
  /** How long to keep trying after a drop. Default: two minutes. */
  reconnectForMs?: number;
}

/** Opens a Realtime session that drives this browser, and opens another whenever it drops or expires. */
export async function openVoiceAgent(channel: ToolChannel, options: VoiceAgentOptions = {}): Promise<RealtimeAgent> {
  const client = options.client ?? (await clientFromEnvironment());
  let current: OpenAIRealtimeWS | undefined;
  const onHung = () => current?.socket.terminate();
  const agent = new RealtimeAgent(channel, { ...options, session: settingsFor(options), onHung });
  const signal = agent.closed;

  async function connect(): Promise<void> {
    const connection = await dial(client, options.model ?? DEFAULT_VOICE_MODEL, signal);
    current = connection;
    const openedAt = performance.now();
    let attached = false;
    const closed = () => {
      agent.detach();
      if (attached && !signal.aborted) reconnect(openedAt).catch((error: Error) => agent.close(error));
    };
    connection.socket.once('close', closed);
    await agent.attach(connection).catch((error: unknown) => {
      connection.socket.off('close', closed).terminate();
      agent.detach();
      throw error;
    });
    attached = true;
  }

  const keepTrying = (limit: { retries: number; maxRetryTime?: number }) =>
    pRetry(connect, {
      ...limit,
      minTimeout: 200,
      maxTimeout: 5000,
      randomize: true,
      signal,
      shouldRetry: ({ error }) => error instanceof WheelhouseError && error.Code === 'unavailable',
    });

  async function reconnect(lastOpenedAt: number): Promise<void> {
    options.onStatus?.('reconnecting');
    await pause(Math.max(0, lastOpenedAt + MIN_CALL_MS - performance.now()), undefined, { signal });
    await keepTrying({ retries: Infinity, maxRetryTime: options.reconnectForMs ?? 120_000 });
  }

  await keepTrying({ retries: 2 }).catch((error: Error) => {
    agent.close(error);
    throw error;
  });
  return agent;
}

async function clientFromEnvironment(): Promise<OpenAI> {
  if (!process.env.OPENAI_API_KEY?.trim())
    throw new WheelhouseError('unavailable', 'The voice agent has no key. Set OPENAI_API_KEY, or pass a client.');
  const { OpenAI } = await import('openai');
  return new OpenAI();
}

function settingsFor(options: VoiceAgentOptions): SessionSettings {
  const { instructions, voice = 'marin', transcriptionModel: model = DEFAULT_TRANSCRIPTION_MODEL, session } = options;
  const format = { type: 'audio/pcm', rate: VOICE_SAMPLE_RATE } as const;
  return {
    instructions: instructions ?? defaultPersona(),
    output_modalities: ['audio'],
    ...session,
    audio: {
      input: {
        format,
        noise_reduction: { type: 'far_field' },
        transcription: model.toLowerCase() === 'off' ? undefined : { model },
        turn_detection: { type: 'server_vad', create_response: true, interrupt_response: true },
        ...session?.audio?.input,
      },
      output: { format, voice, ...session?.audio?.output },
    },
  };
}

const HANDSHAKE_TIMEOUT_MS = 10_000;

/** Opens a Realtime connection, which closes if the other end falls silent or `signal` aborts. */
export async function dial(client: OpenAI, model: string, signal: AbortSignal): Promise<OpenAIRealtimeWS> {
  const { OpenAIRealtimeWS } = await import('openai/realtime/ws');
  const options = { handshakeTimeout: HANDSHAKE_TIMEOUT_MS, ...plainTransport(new URL(client.baseURL)) };
  const connection = await OpenAIRealtimeWS.create(client, { model, options });
  const { socket } = connection;
  // Every failure also closes the socket, which is what the caller follows.
  connection.on('error', ignore);
  keepAlive(socket);
  const hangUp = () => socket.terminate();
  signal.addEventListener('abort', hangUp);
  socket.once('close', () => signal.removeEventListener('abort', hangUp));
  const opened = once(socket, 'open');
  if (signal.aborted) hangUp();
  await opened.catch((error: unknown) => {
    signal.throwIfAborted();
    throw explain(error, model);
  });
  return connection;
}

/** This release of the SDK dials with TLS whatever the address says. */
function plainTransport({ protocol, hostname, port }: URL) {
  if (protocol !== 'http:' && protocol !== 'ws:') return {};
  return { createConnection: () => connect(Number(port || 80), hostname.replace(/^\[|]$/g, '')) };
}

function explain(cause: unknown, model: string): WheelhouseError {
  const status = /^Unexpected server response: (\d+)/.exec(messageOf(cause))?.[1];
  if (status === '401') return keyRefused();
  if (status === '400' || status === '403' || status === '404') {
    const remedy = "Check the model's name, the key's permissions and OPENAI_BASE_URL.";
    return new WheelhouseError('forbidden', `The voice model ${model} was refused (HTTP ${status}). ${remedy}`);
  }
  const reason = status ? `HTTP ${status}` : ((cause as NodeJS.ErrnoException).code ?? messageOf(cause));
  const remedy = 'Check the network and OPENAI_BASE_URL, and try again.';
  return new WheelhouseError('unavailable', `The voice model cannot be reached (${reason}). ${remedy}`, { cause });
}
