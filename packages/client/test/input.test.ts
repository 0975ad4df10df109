import { expect, it } from 'vitest';
import { InputSender } from '../src/view/input/holder-controls.ts';
import { pagePoint } from '../src/view/input/pointer.ts';

it.each([
  ['half size', { left: 10, top: 20, width: 640, height: 360 }, [110, 70], { X: 200, Y: 100, inside: true }],
  ['bars at the sides', { left: 0, top: 0, width: 1000, height: 360 }, [180, 0], { X: 0, Y: 0, inside: true }],
  ['bars above and below', { left: 0, top: 0, width: 2560, height: 2000 }, [1, 281], { X: 0.5, Y: 0.5, inside: true }],
  ['a point on a bar', { left: 0, top: 0, width: 1000, height: 360 }, [900, 100], { X: 1279, Y: 200, inside: false }],
])('maps a point to the page: %s', (_case, box, [clientX, clientY], expected) => {
  expect(pagePoint({ clientX, clientY }, box, { Width: 1280, Height: 720 })).toMatchObject(expected);
});

it('merges moves and scrolls on a slow line, but never a press, and keeps the order', async () => {
  const sent = [];
  const replies = [];
  const sender = new InputSender(
    (input) => new Promise((_resolve, refuse) => (sent.push(input), replies.push(refuse))),
  );
  const at = (Kind, X, more = {}) => ({ Kind, X, Y: 0, ...more });
  const scroll = (DeltaY) => at('scroll', 5, { DeltaX: 0, DeltaY });
  const move = (X) => at('pointer-move', X);
  const press = [at('pointer-down', 3), at('pointer-up', 3)];
  for (const input of [move(1), move(2), move(3), ...press, ...press, scroll(10), scroll(15), move(6), move(7)])
    sender.send(input);
  expect(sent).toEqual([move(1), move(3), ...press, ...press, scroll(25)]);
  for (const refuse of replies) refuse(new Error('Refused.'));
  await expect.poll(() => sent.at(-1)).toEqual(move(7));
});
