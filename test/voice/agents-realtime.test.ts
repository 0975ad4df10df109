import { expect, it, onTestFinished } from 'vitest';
import { fakeGoalEngine, oneStepThenWait } from '../../fixtures/src/fake-goal-engine.ts';
import { giveWheel } from '../../packages/server/test/fake-engine.ts';
import { channelOf, goalCall, realtimeModel, settled } from './conversation.ts';
import { runExample } from './examples.ts';

async function connected(kind) {
  const [model, made] = await Promise.all([realtimeModel(), channelOf(kind)]);
  const given = { channel: made.channel, apiKey: model.clientOptions.apiKey, url: model.socketUrl };
  const { session } = await runExample('new RealtimeSession', given);
  const errors = [];
  session.on('error', ({ error }) => errors.push(error));
  onTestFinished(() => {
    session.close();
    expect(errors.filter(({ error }) => error?.code !== 'response_cancel_not_active')).toEqual([]);
  });
  await settled(model);
  return { ...made, model, session, said: (line) => expect.poll(() => model.session.text).toContain(line) };
}

it.each(['local', 'WebSocket'])(
  'a goal is acknowledged, stopped by speech and resumed, on a %s channel',
  async (kind) => {
    const runs = fakeGoalEngine(oneStepThenWait);
    const { model, said } = await connected(kind);
    model.when(/pay/, goalCall()).when(/will follow/, { say: 'On it.' });
    model.when(/Cancelled.*going/s, goalCall({ resume: true })).when(/Completed/, { say: 'It is paid.' });
    model.session.speak('pay');
    await said('On it.');
    model.session.startSpeech();
    await said('ended as Cancelled');
    model.session.endSpeech('How is it going?');
    await said('It is paid.');
    expect(runs.map(({ Resume }) => Resume?.History)).toEqual([undefined, ['first step']]);
  },
);

it('goes on after a hand-back, sees a screenshot as an image, and stops its goal when it closes', async () => {
  const runs = fakeGoalEngine(oneStepThenWait);
  const { model, handle, session } = await connected();
  model.when(/wheel back/, { call: 'browser_Screenshot' }).when(/The screenshot/, goalCall());
  giveWheel(handle);
  handle.YieldControl('Human');
  await expect.poll(() => runs).toHaveLength(1);
  expect(JSON.stringify(model.session.items)).toContain('"image_url":"data:image/png;base64,cGljdHVyZQ=="');
  expect(model.session.text).not.toContain('cGljdHVyZQ');
  session.close();
  await expect.poll(() => runs[0].Signal.aborted).toBe(true);
});
