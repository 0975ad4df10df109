import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import {
  WheelhouseError,
  ignore,
  messageOf,
  parseInput,
  type RemoteBrowserProviderContext,
  type Turn,
} from '@wheelhouse/base';
import type { NativeHarness, RelayedSession } from '@wheelhouse/cdp';
import { z } from 'zod';
import { StagehandVerdict } from './stagehand-verdict.ts';

import type * as StagehandModule from '@browserbasehq/stagehand';

const text = z.string().trim().min(1).optional();

/** Every driver's `Configuration` takes this. It counts where the provider has `NativeAIControl`. */
const harnessSettingsSchema = z.strictObject({
  /** `Model` is `anthropic/ID`, `openai/ID`, `openai-compatible/ID` or another that Stagehand knows. */
  Stagehand: z.strictObject({ Model: text, ApiKey: text, BaseUrl: text }).optional(),
});

/** Checks a driver's `Configuration`: its own settings, and the harness's. */
export function parseConfiguration<Shape extends z.ZodRawShape>(settings: Shape, given: unknown, provider: string) {
  return parseInput(harnessSettingsSchema.extend(settings), given, `Configuration for ${provider}`);
}

/** Not a dependency: it is large, and few need it. Its version 4 has no agent. */
const PACKAGE = '@browserbasehq/stagehand';

/** Stagehand's agent runs in this process, and reaches the browser only through the relay. */
export function stagehandHarness(session: RelayedSession, context: RemoteBrowserProviderContext): NativeHarness {
  return async (instruction, turn, { MaxSteps, OnProgress }) => {
    const model = chooseModel(context);
    const { Stagehand } = (await import(PACKAGE).catch((cause: unknown) => {
      throw new WheelhouseError('unavailable', `Stagehand is not installed. Run: npm install ${PACKAGE}@3`, { cause });
    })) as typeof StagehandModule;
    turn.Signal.throwIfAborted();
    const endpoint = await serveOnLoopback(session, turn);
    const verdict = new StagehandVerdict(turn.Signal);
    const stagehand = new Stagehand({
      env: 'LOCAL',
      localBrowserLaunchOptions: { cdpUrl: endpoint.url, viewport: undefined },
      model: { ...model, middleware: verdict.middleware },
      // Its cancellation and its callbacks need this.
      experimental: true,
      disableAPI: true,
      keepAlive: true,
      disablePino: true,
      verbose: 0,
      logger: ignore,
    });
    let Step = 0;
    const onStepFinish = ({ text, toolCalls }: { text: string; toolCalls: { toolName: string }[] }) =>
      OnProgress?.({ Step: ++Step, Message: text || `Used ${toolCalls.map(({ toolName }) => toolName).join(', ')}` });
    // Stagehand may be waiting for the page, and not looking at its signal.
    turn.Signal.addEventListener('abort', endpoint.close);
    try {
      await stagehand.init();
      const result = await stagehand
        .agent({ mode: 'dom' })
        .execute({ instruction, maxSteps: MaxSteps, signal: turn.Signal, callbacks: { onStepFinish } });
      return verdict.of(result);
    } catch (error) {
      return { Success: false, Detail: `Stagehand stopped: ${messageOf(error)}` };
    } finally {
      turn.Signal.removeEventListener('abort', endpoint.close);
      await stagehand.close().catch(ignore);
      endpoint.close();
    }
  };
}

function chooseModel({
  Configuration,
  Secrets,
}: RemoteBrowserProviderContext): Exclude<StagehandModule.ModelConfiguration, string> {
  const chosen = parseInput(harnessSettingsSchema.strip(), Configuration, 'Configuration').Stagehand;
  const name = chosen?.Model ?? process.env.WHEELHOUSE_MODEL;
  if (!name)
    throw new WheelhouseError(
      'unavailable',
      'Stagehand needs a model. Set WHEELHOUSE_MODEL, or Configuration.Stagehand.Model.',
    );
  const modelName = name.replace(/^openai-compatible\//, 'openai/');
  const vendor = modelName.split('/', 1)[0]?.toUpperCase();
  const apiKey = chosen?.ApiKey ?? process.env[`${vendor}_API_KEY`];
  const base = chosen?.BaseUrl ?? process.env[`${vendor}_BASE_URL`];
  if (apiKey) Secrets.Protect('key', apiKey);
  // Anthropic's own SDK adds the version to its base address, and Stagehand's does not.
  const baseURL = vendor === 'ANTHROPIC' ? base?.replace(/(\/v1)?\/*$/, '/v1') : base;
  return { modelName, apiKey, baseURL, ...(modelName !== name && { openaiEndpointFormat: 'chat' }) };
}

/** An arbitrated CDP endpoint for one harness in this process, on a path that nobody can guess. */
async function serveOnLoopback(session: RelayedSession, turn: Turn): Promise<{ url: string; close: () => void }> {
  const path = `/${randomUUID()}`;
  const { WebSocketServer } = await import('ws');
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, path });
  server.on('connection', (socket) => {
    const client = { Send: (message: string) => socket.send(message), Close: () => socket.terminate() };
    const relay = session.OpenCdp(client, { Turn: () => turn, OnRefused: () => undefined });
    const withRelay = (use: (peer: Awaited<typeof relay>) => void) => void relay.then(use, client.Close);
    socket.on('message', (data: Buffer) => withRelay((peer) => peer.Send(data.toString())));
    socket.on('close', () => withRelay((peer) => peer.Close('The harness has finished.')));
    socket.on('error', client.Close);
  });
  await once(server, 'listening');
  return {
    url: `ws://127.0.0.1:${(server.address() as AddressInfo).port}${path}`,
    close() {
      for (const socket of server.clients) socket.terminate();
      server.close();
    },
  };
}
