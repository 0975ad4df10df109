import { setTimeout } from 'node:timers/promises';
import { CdpCDPSession } from 'puppeteer-core/internal/cdp/CdpSession.js';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { SAY, refOf, useAgent } from './agent.ts';

const LINK_MS = 50;
const agent = useAgent();
/** The longest chain of commands, each sent after the one before was answered. */
let answered = 0;

beforeAll(() => {
  const send = Reflect.get(CdpCDPSession.prototype, 'send');
  vi.spyOn(CdpCDPSession.prototype, 'send').mockImplementation(async function (...command) {
    const place = answered + 1;
    const [result] = await Promise.all([send.apply(this, command), setTimeout(LINK_MS)]);
    answered = Math.max(answered, place);
    return result;
  });
});
afterAll(() => vi.restoreAllMocks());

async function roundTrips(tool, args, effect) {
  await agent.ok('Inspect');
  const before = answered;
  expect(await agent.ok(tool, args)).toContain(effect);
  return answered - before;
}

it.each([
  ['a page', ''],
  ['a page with a frame', '<iframe srcdoc="Advert"></iframe>'],
])('acts on %s and reads the effect in three round trips', async (_name, frame) => {
  const page = await agent.open(
    `${SAY}<button onclick="say('pressed')">Go</button><input aria-label="Name" oninput="say(this.value.toUpperCase())"><input aria-label="Next">${frame}`,
  );
  const ref = refOf(page, 'Name');
  expect(await roundTrips('Click', { ref: refOf(page, 'Go') }, '"pressed"')).toBe(3);
  expect(await roundTrips('Fill', { fields: [{ ref, value: 'guest' }] }, '"GUEST"')).toBe(3);
  expect(await roundTrips('Key', { key: 'Backspace' }, '"GUES"')).toBe(3);
  // Each key waits for the one before.
  expect(await roundTrips('Type', { ref, text: 't' }, '"GUEST"')).toBe(3);
  expect(await roundTrips('Type', { ref, text: ' one' }, '"GUEST ONE"')).toBe(6);
  expect(await roundTrips('Key', { key: 'Tab' }, 'The focus is on textbox "Next"')).toBe(3);
});

it('takes no more for a click whose effect comes later', async () => {
  const page = await agent.open(`${SAY}<button onclick="setTimeout(() => say('later'), 200)">Go</button>`);
  expect(await roundTrips('Click', { ref: refOf(page, 'Go') }, '"later"')).toBe(3);
});
