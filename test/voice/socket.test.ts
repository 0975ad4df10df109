import { once } from 'node:events';
import { SessionClient, VoiceLine } from '@wheelhouse/client';
import { fakeGateway } from '@wheelhouse/fixtures/gateway';
import { openVoiceAgent } from '@wheelhouse/voice';
import { OpenAI } from 'openai';
import { expect, it, onTestFinished, vi } from 'vitest';
import { WebSocket } from 'ws';
import { metricOf } from '../../fixtures/src/fake-cluster.ts';
import { steeredGoals } from '../../fixtures/src/fake-goal-engine.ts';
import { voiceAudio } from '../../fixtures/src/realtime-model.ts';
import { EMPTY_MS, FAULT_SHOWN_MS, IDLE_MS, SLOW_CONNECTION_MS } from '../../packages/gateway/src/voice/voice-room.ts';
import { realtimeModel } from './conversation.ts';

const utterance = Buffer.concat([voiceAudio(200), Buffer.alloc(48 * 600)]);

async function room(voice, sessionOptions) {
  const served = await fakeGateway({ voice }, sessionOptions);
  async function join(role, token = served.Tokens[role]) {
    const got = { bytes: 0, hushes: 0, problems: [], closed: false };
    const line = await VoiceLine.open(
      { url: served.url, sessionID: served.SessionID, token },
      {
        onAudio: (audio) => (got.bytes += audio.byteLength),
        onHush: () => got.hushes++,
        onProblem: ({ Code, message }) => got.problems.push(`${Code}: ${message}`),
        onClose: () => (got.closed = true),
      },
    );
    onTestFinished(() => line.close());
    return Object.assign(line, { got });
  }
  const transcript = () =>
    served.handle.Events.After(0).flatMap(({ Type, Speaker, Text }) =>
      Type === 'speech' ? `${Speaker?.Name ?? 'Agent'}: ${Text}` : [],
    );
  return { ...served, join, transcript };
}

async function roomWithModel(client = {}, sessionOptions = {}) {
  const model = await realtimeModel();
  const voice = (channel, options) =>
    openVoiceAgent(channel, { ...options, client: new OpenAI({ ...model.clientOptions, ...client }) });
  return { model, ...(await room(voice, sessionOptions)) };
}

it('carries one microphone in, and the voice out to everyone, until the session ends', async () => {
  const { model, join, transcript, engine, SessionID, url } = await roomWithModel();
  const [first, second, viewer] = await Promise.all(['Facilitator', 'Participant', 'Viewer'].map((role) => join(role)));
  expect([model.sessions, viewer.state]).toEqual([[], { Status: 'off', Talker: null }]);
  model.words.push('Hello', 'Me too');
  first.setMicrophone(true);
  first.sendAudio(utterance);
  await expect.poll(transcript).toEqual(['Facilitator: Hello', 'Agent: Okay.']);
  second.setMicrophone(true);
  await expect
    .poll(() => [first.talking, second.talking, viewer.state.Talker.Name])
    .toEqual([false, true, 'Participant']);
  for (const line of [first, viewer, second]) line.sendAudio(utterance);
  await expect.poll(() => transcript().slice(2)).toEqual(['Participant: Me too', 'Agent: Okay.']);
  await expect.poll(() => viewer.got).toEqual({ bytes: 2 * 4800, hushes: 2, problems: [], closed: false });
  const tokens = (kind) => metricOf({ url }, `model_tokens_total{use="voice",kind="${kind}"}`);
  await expect.poll(() => Promise.all(['input', 'cached_input', 'output'].map(tokens))).toEqual([72, 128, 40]);
  const hungUp = once(model.session.socket, 'close');
  await engine.EndSession(SessionID);
  await hungUp;
  await expect.poll(() => viewer.got.closed).toBe(true);
});

it('gives the model a typed secret as its label, and its author their own words', async () => {
  const {
    model,
    join,
    transcript,
    url,
    SessionID: sessionID,
    Tokens,
  } = await roomWithModel({}, { Context: { pin: 'swordfish' } });
  const author = await new SessionClient({ url, sessionID, token: Tokens.Participant }).connect();
  onTestFinished(() => author.close());
  void (await join('Participant')).say('It is swordfish');
  await expect.poll(transcript).toEqual(['Participant: It is {{pin}}', 'Agent: Okay.']);
  expect(model.session.text).toContain('"Participant": It is {{pin}}');
  await expect.poll(() => author.recentEvents.find(({ Type }) => Type === 'speech')?.Text).toBe('It is swordfish');
});

it('says what to set without a key, and why a key does not work', async () => {
  const keyless = await (await room(undefined)).join('Facilitator');
  void keyless.say('Hello');
  expect(keyless.state).toMatchObject({ Status: 'unavailable', Reason: expect.stringContaining('OPENAI_API_KEY') });
  await expect.poll(() => keyless.got.problems).toEqual([expect.stringContaining('OPENAI_API_KEY')]);
  const line = await (await roomWithModel({ apiKey: 'wrong' })).join('Facilitator');
  line.setMicrophone(true);
  await expect
    .poll(() => line.state)
    .toMatchObject({ Status: 'off', Reason: expect.stringContaining('refused the API key'), Talker: null });
});

it('refuses the wrong token, role, origin and first message', async () => {
  const voice = vi.fn();
  const { join, gateway, url, SessionID } = await room(voice);
  await expect(join('', 'wrong')).rejects.toThrow('not valid');
  await expect(join('', (await gateway.createSession({ ProviderName: 'Fake' })).Tokens.Facilitator)).rejects.toThrow(
    'another session',
  );
  for (const line of [await join('Viewer'), await join('Agent')]) {
    line.setMicrophone(true);
    void line.say('Hello');
    await expect.poll(() => line.got.problems).toEqual(Array(2).fill(expect.stringMatching(/^forbidden.*only listen/)));
  }
  const address = `${url.replace('http', 'ws')}/v1/sessions/${SessionID}/voice`;
  await expect(once(new WebSocket(address, { origin: 'https://other.test' }), 'open')).rejects.toThrow('403');
  const mute = new WebSocket(address).once('open', () => mute.send(utterance));
  expect((await once(mute, 'close'))[0]).toBe(4401);
  expect(voice).not.toHaveBeenCalled();
});

it("stops anyone's goal when a facilitator speaks, unless it waits for an answer", async () => {
  const { model, join, handle, transcript } = await roomWithModel();
  const [line, nextGoal] = [await join('Facilitator'), steeredGoals()];
  await handle.Goals.Start('Book the ferry', { AgentRelays: true });
  const answer = (await nextGoal()).Ask('Which date?');
  model.words.push('Let me see', 'Wait');
  line.setMicrophone(true);
  line.sendAudio(utterance);
  await expect.poll(transcript).toContain('Facilitator: Let me see');
  handle.Goals.Answer('3 May');
  expect(await answer).toBe('3 May');
  line.sendAudio(utterance);
  await expect.poll(() => handle.State.Goal.Detail).toContain('because Facilitator spoke');
});

it('says that the model is slow to connect, then that it failed, and in the end nothing', async () => {
  let fail;
  const line = await (await room(() => new Promise((_resolve, reject) => (fail = reject)))).join('Participant');
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  const delivered = line.say('Hello');
  await expect.poll(() => line.state.Status).toBe('connecting');
  await vi.advanceTimersByTimeAsync(SLOW_CONNECTION_MS);
  await expect.poll(() => line.state.Notice).toContain('slow to connect');
  fail(new Error('No route'));
  expect([await delivered, line.state.Notice]).toEqual([false, expect.stringContaining('cannot be reached')]);
  await vi.advanceTimersByTimeAsync(FAULT_SHOWN_MS);
  await expect.poll(() => line.state).toEqual({ Status: 'off', Talker: null });
});

const quietAgent = () => ({ hear: vi.fn(), read: vi.fn(), close: vi.fn() });

it('takes the microphone and the voice from a person who is removed', async () => {
  const { join, url, SessionID: sessionID, Tokens } = await room(async () => quietAgent());
  const host = new SessionClient({ url, sessionID, token: Tokens.Facilitator });
  const { ParticipantID, Token } = await host.call('addParticipant', { Name: 'Customer', Role: 'Participant' });
  const [line, viewer] = [await join('', Token), await join('Viewer')];
  line.setMicrophone(true);
  await expect.poll(() => viewer.state.Talker?.Name).toBe('Customer');
  await host.call('removeParticipant', { ParticipantID });
  await expect.poll(() => [viewer.state.Talker, line.got.closed]).toEqual([null, true]);
  await expect(join('', Token)).rejects.toThrow('removed');
});

it('refuses what is past its limits, and stays open', async () => {
  const agent = quietAgent();
  const line = await (await room(async () => agent)).join('Participant');
  const refusal = async (pattern, send) => {
    send();
    await expect.poll(() => line.got.problems.at(-1)).toMatch(pattern);
  };
  line.setMicrophone(true);
  await refusal(/^too-large/, () => line.sendAudio(new Uint8Array(48_002)));
  await refusal(/even number/, () => line.sendAudio(new Uint8Array(3)));
  await refusal(/^bad-input.*Text/, () => line.say('x'.repeat(4001)));
  await refusal(/too often/, () => Array.from({ length: 200 }, () => line.say('Hello')));
  const flood = setInterval(() => line.sendAudio(new Uint8Array(48_000)), 1);
  onTestFinished(() => clearInterval(flood));
  await refusal(/twice as fast/, () => undefined);
  expect([line.got.closed, agent.hear.mock.calls.length >= 30]).toEqual([false, true]);
});

it.each([
  ['nobody has said a word', IDLE_MS, false],
  ['nobody who may talk is left', EMPTY_MS, true],
])('lets the model go once %s', async (_when, ms, leaves) => {
  const agent = quietAgent();
  const { join } = await room(async () => agent);
  const [line, viewer] = [await join('Participant'), await join('Viewer')];
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
  line.setMicrophone(true);
  await expect.poll(() => viewer.state.Talker).not.toBeNull();
  if (leaves) line.close();
  await expect.poll(() => viewer.state.Talker === null).toBe(leaves);
  expect(agent.close).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(ms);
  expect(agent.close).toHaveBeenCalledOnce();
});
