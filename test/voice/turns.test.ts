import { expect, it } from 'vitest';
import { giveWheel } from '../../packages/server/test/fake-engine.ts';
import { conversation, settled } from './conversation.ts';

it("tells the model of each person's turn, whatever happens while it is away, and again after a renewal", async () => {
  const { model, handle, heard } = await conversation();
  function turn(name, Summary) {
    giveWheel(handle, name);
    handle.Driver.Context.Report({ Type: 'human-step', Summary });
    handle.YieldControl('Human', name);
  }
  turn('A', 'Chose Monday');
  turn('B', 'Chose Tuesday');
  await settled(model);
  model.refuseWith = 503;
  model.session.socket.terminate();
  await expect.poll(() => heard.statuses).toContain('reconnecting');
  turn('C', 'Chose Friday');
  giveWheel(handle, 'D');
  for (let count = 0; count < 220; count++) handle.SetPrivate(count % 2 === 0);
  model.refuseWith = undefined;
  await expect.poll(() => model.session.text).toMatch(/Monday.*Tuesday.*renewed.*Friday/s);
});
