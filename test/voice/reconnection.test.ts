import { openVoiceAgent } from '@wheelhouse/voice';
import { OpenAI } from 'openai';
import { expect, it, onTestFinished, vi } from 'vitest';
import { fakeGoalEngine } from '../../fixtures/src/fake-goal-engine.ts';
import { voiceAudio } from '../../fixtures/src/realtime-model.ts';
import { giveWheel } from '../../packages/server/test/fake-engine.ts';
import { channelOf, conversation, gate, goalCall, realtimeModel, settled, slowActions } from './conversation.ts';

const reconnected = (heard) => expect.poll(() => heard.statuses).toEqual(['connected', 'reconnecting', 'connected']);

it.each([
  ['expires', (session) => session.expire()],
  ['drops', (session) => session.socket.terminate()],
])('a session that %s is followed by one that knows the page and the talk', async (_how, end) => {
  const { model, browser, handle, heard, said } = await conversation();
  slowActions(browser);
  model.session.speak('My account is 42');
  await said('Okay.');
  giveWheel(handle);
  await settled(model);
  end(model.session);
  await reconnected(heard);
  await settled(model);
  expect(model.session.text).toMatch(/account is 42\nOkay\..*took the wheel.*renewed.*heading "Portal"/s);
  expect(model.session.settings.tools).toEqual(model.sessions[0].settings.tools);
  expect([model.session.responses, browser.actions, browser.closes, heard.errors]).toEqual([
    [],
    [{ Kind: 'inspect' }],
    0,
    [],
  ]);
});

it('loses nothing that happens in between: a goal, a call, typed words, speech', async () => {
  const end = gate();
  const runs = fakeGoalEngine(() => end.until);
  const { model, agent, browser, heard } = await conversation();
  const page = slowActions(browser);
  model.when(/pay/, goalCall(), { call: 'browser_Back' }).session.speak('pay');
  await expect.poll(() => browser.actions).toHaveLength(1);
  model.refuseWith = 503;
  model.session.socket.terminate();
  await expect.poll(() => heard.statuses).toContain('reconnecting');
  expect(runs[0].Signal.aborted).toBe(false);
  page.open();
  end.open({ Answer: 'Paid' });
  await expect.poll(() => runs[0].Signal.aborted).toBe(true);
  agent.read('Are you there?');
  agent.hear(voiceAudio(300));
  model.refuseWith = undefined;
  await reconnected(heard);
  await expect.poll(() => model.session.responses.at(-1)?.status).toBe('completed');
  expect(model.session.text.match(/Are you there|It loaded|"Paid"/g).sort()).toEqual([
    '"Paid"',
    'Are you there',
    'It loaded',
  ]);
  expect(model.session.heardMs).toBeGreaterThanOrEqual(300);
});

it.each([
  [401, 'refused the API key'],
  [503, 'cannot be reached (HTTP 503)'],
])('closes with the reason when HTTP %i is all that it gets', async (status, reason) => {
  const { model, agent, heard } = await conversation({ reconnectForMs: 1 });
  model.refuseWith = status;
  model.session.expire();
  await expect.poll(() => heard.statuses.at(-1)).toContain(reason);
  expect(agent.closed.aborted).toBe(true);
});

it('names the cause and the remedy when it cannot start', async () => {
  const [model, { channel }] = await Promise.all([realtimeModel(), channelOf()]);
  const start = (client, options) =>
    openVoiceAgent(channel, { client: new OpenAI({ ...model.clientOptions, ...client }), ...options });
  await expect(start({ apiKey: 'wrong' })).rejects.toThrow('Check OPENAI_API_KEY');
  await expect(start({}, { model: 'gpt-text' })).rejects.toThrow('gpt-text was refused (HTTP 404)');
  await expect(start({}, { session: { temperature: 1 } })).rejects.toThrow(/refused its settings.*temperature/s);
  // With transcription, and then without.
  expect(model.faults.splice(0)).toHaveLength(2);
  await expect(start({}, { signal: AbortSignal.abort() })).rejects.toThrow('aborted');
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv('OPENAI_API_KEY', ' ');
  await expect(openVoiceAgent(channel)).rejects.toThrow('Set OPENAI_API_KEY');
});
