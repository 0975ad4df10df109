import { expect, it } from 'vitest';
import { voiceAudio } from '../../fixtures/src/realtime-model.ts';
import { conversation, gate } from './conversation.ts';

it('reports a model that hangs, then connects anew and is answered', async () => {
  let recoveries = 0;
  const patience = { slowAfterMs: 300, hungAfterMs: 600, onRecovered: () => recoveries++ };
  const { model, agent, heard, said } = await conversation(patience);
  model.when(/Hello/, gate()).when(/Hello/, { say: 'Here again.' });
  agent.read('Hello');
  await expect.poll(() => heard.errors[0]).toContain('has not answered');
  await said('Here again.');
  expect([model.sessions.length, recoveries > 0]).toEqual([2, true]);
});

it('notices a model that does not even hear speech', async () => {
  const { model, agent, heard } = await conversation({ slowAfterMs: 100 });
  model.session.socket.removeAllListeners('message');
  await expect
    .poll(() => {
      agent.hear(voiceAudio(100));
      return heard.errors;
    })
    .toEqual([expect.stringContaining('has not answered')]);
});

it('says which line was cut short, and none that was heard to its end', async () => {
  const cut = [];
  const { model, agent, said } = await conversation({ onCutShort: ({ text }) => cut.push(text) });
  model.when(/one/, { say: 'Short.', ms: 0 }).when(/two/, { say: 'A long story.', ms: 60_000 });
  agent.read('one');
  await said('Short.');
  agent.read('two');
  await said('A long story.');
  model.session.speak('three');
  await said('Okay.');
  await expect.poll(() => cut).toEqual(['A long story.']);
});
