import { expect, test } from 'vitest';
import { percentAsked, tryControls } from '../../fixtures/src/labelled-controls.ts';
import { useSessions } from '../secrets/session.ts';

const world = useSessions();
let pages = 0;

async function trialsOf(set) {
  const { handle } = await world.start({ Approvals: 'always' });
  return tryControls(set, handle, (html) => {
    const path = `/labelled-${++pages}`;
    world.site.routes[path] = html;
    return world.site.url + path;
  });
}

test('asks about exactly the controls that commit, on the pages that it was tuned to', async () => {
  const trials = await trialsOf('tuning');
  expect(trials.length).toBeGreaterThan(500);
  const wrong = trials.filter(({ commits, wasAsked }) => commits !== wasAsked);
  expect(wrong.map(({ control }) => control)).toEqual([]);
}, 180_000);

test('catches 95% on other pages, and asks needlessly about 5% at most', async () => {
  const trials = await trialsOf('held-out');
  expect(percentAsked(trials, true)).toBeGreaterThanOrEqual(95);
  expect(percentAsked(trials, false)).toBeLessThanOrEqual(5);
}, 180_000);
