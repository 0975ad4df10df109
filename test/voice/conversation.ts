import { SessionClient } from '@wheelhouse/client';
import { fakeGateway } from '@wheelhouse/fixtures/gateway';
import { RemoteBrowserChannel } from '@wheelhouse/server';
import { openVoiceAgent } from '@wheelhouse/voice';
import { OpenAI } from 'openai';
import { expect, onTestFinished } from 'vitest';
import { serveRealtimeModel } from '../../fixtures/src/realtime-model.ts';
import { fakeSession } from '../../packages/server/test/fake-engine.ts';

export const KINDS = ['local', 'WebSocket', 'HTTP'];
export const goalCall = (args = { goal: 'Pay the bill' }) => ({ call: 'browser_AchieveGoal', args });

/** The stand-in, until the test finishes. The test fails if anything broke the protocol. */
export async function realtimeModel() {
  const model = await serveRealtimeModel();
  onTestFinished(async () => {
    await model.close();
    expect(model.faults).toEqual([]);
  });
  return model;
}

/** A fake browser's tools: in this process, or through a gateway. */
export async function channelOf(kind = 'local', engineOptions = {}) {
  if (kind === 'local') {
    const made = await fakeSession({}, engineOptions);
    const { Session, Features } = made.handle;
    return { ...made, channel: new RemoteBrowserChannel({ Session, Features }) };
  }
  const served = await fakeGateway();
  const { url, SessionID: sessionID, Tokens } = served;
  const client = new SessionClient({ url, sessionID, token: Tokens.Agent });
  if (kind === 'HTTP') return { ...served, channel: await client.tools() };
  const connection = await client.connect();
  onTestFinished(() => connection.close());
  return { ...served, channel: await connection.tools() };
}

/** A voice agent between the stand-in and a fake browser. `heard` is all that it has told its listener. */
export async function conversation({ kind, engine, ...options } = {}) {
  const [model, served] = await Promise.all([realtimeModel(), channelOf(kind, engine)]);
  const heard = { bytes: 0, hushes: 0, lines: [], statuses: [], errors: [] };
  const agent = await openVoiceAgent(served.channel, {
    client: new OpenAI(model.clientOptions),
    acknowledgeAfterMs: 60_000,
    onAudio: (audio) => (heard.bytes += audio.length),
    onInterrupt: () => heard.hushes++,
    onTranscript: ({ speaker, text }) => heard.lines.push(`${speaker?.Name ?? 'Agent'}: ${text}`),
    onStatus: (status, reason) => heard.statuses.push(reason ? `${status}: ${reason.message}` : status),
    onError: (error) => heard.errors.push(error.message),
    ...options,
  });
  onTestFinished(() => agent.close());
  await settled(model);
  served.browser.actions.length = 0;
  return { ...served, model, agent, heard, said: (line) => expect.poll(() => heard.lines).toContain(`Agent: ${line}`) };
}

/** Resolves once each side has dealt with all that the other has sent. */
export async function settled({ session }) {
  for (let seen = -1; seen !== session.received.length;) {
    seen = session.received.length;
    for (let round = 0; round < 2; round++) {
      session.socket.ping();
      await new Promise((resolve) => session.socket.once('pong', resolve));
    }
  }
}

export function gate() {
  let open;
  const until = new Promise((resolve) => (open = resolve));
  return { until, open };
}

/** Has the fake browser's actions wait until the gate is opened, or until they are stopped. */
export function slowActions(browser, Detail = 'It loaded.') {
  const slow = gate();
  browser.respond = async ({ Kind }, { Signal }) => {
    if (Kind === 'inspect') return { Success: true, Detail: 'heading "Portal"' };
    Signal.addEventListener('abort', slow.open);
    await slow.until;
    Signal.throwIfAborted();
    return { Success: true, Detail };
  };
  return slow;
}
