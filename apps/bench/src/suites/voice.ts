import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import { DEFAULT_PROVIDER_NAME, SetGoalEngineFactory, type Defer, type ToolChannel } from '@wheelhouse/base';
import { ComputerUseEngine } from '@wheelhouse/computer-use';
import { RemoteBrowserChannel, type RemoteBrowserSessionHandle } from '@wheelhouse/server';
import { openVoiceAgent } from '@wheelhouse/voice';
import { OpenAI } from 'openai';
import { WebSocketServer } from 'ws';
import { listen, openGateway, type Bench } from '../measuring/bench.ts';
import { Samples, markdownTable, mustShow, verdict } from '../measuring/samples.ts';

const CALLS = 200;
const SCREENSHOTS = 30;
const BARGE_INS = 30;
const LIMITS = {
  'Call to output, less the click itself': 5,
  'Call to image, less the screenshot itself': 5,
  'Barge-in to goal stopped': 50,
  'Barge-in to the model being told': 50,
};
const [CALL, SCREENSHOT, STOPPED, TOLD] = Object.keys(LIMITS) as [string, string, string, string];

interface ClientEvent {
  type: string;
  session?: object;
  item?: { output?: string; role?: string };
}

/** Times are taken at the service's end of a loopback socket, so they include both ways across it. */
export default async function voice({ engine, site, defer }: Bench): Promise<string> {
  const { admin } = await openGateway(defer, { engine });
  const handle = await engine.StartSession({ ProviderName: DEFAULT_PROVIDER_NAME });
  const connection = await admin.session(handle.SessionID).connect();
  defer(() => connection.close());
  const service = await serveModels(defer);
  const environment = process.env;
  const models = { WHEELHOUSE_MODEL: 'anthropic/silent', ANTHROPIC_API_KEY: 'key', ANTHROPIC_BASE_URL: service.url };
  process.env = { ...environment, ...models };
  defer(() => (process.env = environment));
  SetGoalEngineFactory(() => new ComputerUseEngine());
  defer(() => SetGoalEngineFactory(undefined));
  const samples = new Samples();
  const channels = {
    'In process': () => Promise.resolve(new RemoteBrowserChannel(handle)),
    'Over WebSocket': () => connection.tools(),
  };
  for (const [column, open] of Object.entries(channels)) {
    await handle.Session.Navigate(site.small(column.length));
    await measure(await open(), service, handle, (row, ms) => samples.add(row, column, ms));
  }
  const columns = Object.keys(channels);
  return markdownTable(
    ['ms, p50 / p95', ...columns, 'Target, for the worse p50'],
    Object.entries(LIMITS).map(([row, limit]) => [
      row,
      ...columns.map((column) => samples.cell(row, column)),
      verdict(Math.max(...columns.map((column) => samples.percentile(row, column))), limit, ' ms'),
    ]),
  );
}

async function measure(
  channel: ToolChannel,
  service: Awaited<ReturnType<typeof serveModels>>,
  handle: RemoteBrowserSessionHandle,
  record: (row: string, ms: number) => void,
): Promise<void> {
  let toolMs = 0;
  const timed: ToolChannel = {
    GetServerToolDefinitions: () => channel.GetServerToolDefinitions(),
    SubscribeToNotes: channel.SubscribeToNotes?.bind(channel),
    async ExecuteServerTool(...call) {
      const start = performance.now();
      return channel.ExecuteServerTool(...call).finally(() => (toolMs = performance.now() - start));
    },
  };
  const client = new OpenAI({ apiKey: 'key', baseURL: service.url });
  const agent = await openVoiceAgent(timed, { client, acknowledgeAfterMs: 60_000 });
  const call = (name: string, args: object, reply: 'output' | 'image') => {
    const made = { call_id: randomUUID(), name, arguments: JSON.stringify(args) };
    return service.exchange({ type: 'response.function_call_arguments.done', ...made }, reply);
  };
  let stoppedAt = NaN;
  const unsubscribe = handle.Events.Subscribe((event) => {
    if (event.Type === 'goal' && event.Change === 'ended') stoppedAt = performance.now();
  });
  try {
    await service.briefed();
    for (let count = 1; count <= CALLS; count++) {
      const { ms, text } = await call('browser_Click', { text: 'Add' }, 'output');
      mustShow(text, `Count ${count}.`);
      record(CALL, ms - toolMs);
    }
    for (let count = 0; count < SCREENSHOTS; count++) {
      const { ms, text } = await call('browser_Screenshot', {}, 'image');
      mustShow(text, 'data:image/png;base64,iVBOR');
      record(SCREENSHOT, ms - toolMs);
    }
    for (let count = 0; count < BARGE_INS; count++) {
      await Promise.all([service.goalIsThinking(), call('browser_AchieveGoal', { goal: 'Count to ten' }, 'output')]);
      const { start, ms, text } = await service.exchange({ type: 'input_audio_buffer.speech_started' }, 'output');
      mustShow(text, 'ended as Cancelled');
      record(STOPPED, stoppedAt - start);
      record(TOLD, ms);
    }
  } finally {
    unsubscribe();
    agent.close();
  }
}

/** The least of a Realtime service, and a goal's model that never answers, so that each stop cancels its request. */
async function serveModels(defer: Defer) {
  const http = createServer();
  const sockets = new WebSocketServer({ server: http });
  const items = new EventEmitter();
  const next = (emitter: EventEmitter, name: string) => once(emitter, name, { signal: AbortSignal.timeout(30_000) });
  let send: (event: object) => void = () => undefined;
  let briefed: Promise<unknown> = Promise.resolve();
  sockets.on('connection', (socket) => {
    send = (event) => socket.send(JSON.stringify(event));
    briefed = next(items, 'output');
    socket.on('message', (bytes: Buffer) => {
      const [at, text] = [performance.now(), bytes.toString()];
      const { type, session, item } = JSON.parse(text) as ClientEvent;
      if (type === 'session.update') send({ type: 'session.updated', session });
      if (type === 'response.create')
        for (const type of ['response.created', 'response.done']) send({ type, response: {} });
      if (item?.output !== undefined) items.emit('output', at, text);
      if (item?.role === 'user') items.emit('image', at, text);
    });
  });
  return {
    url: await listen(defer, http),
    briefed: () => briefed,
    goalIsThinking: () => next(http, 'request'),
    async exchange(event: object, reply: 'output' | 'image') {
      const replied = next(items, reply);
      const start = performance.now();
      send(event);
      const [at, text] = (await replied) as [number, string];
      return { start, ms: at - start, text };
    },
  };
}
