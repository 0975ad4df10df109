// Whatever is parsed must give a value or a refusal of our own. `npm run fuzz` runs many more cases, from a new seed.
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { WheelhouseError, operations, parseInput, tools } from '@wheelhouse/base';
import { NetworkPolicy, parseWebAddress } from '@wheelhouse/cdp';
import { ADMIN, fakeGateway } from '@wheelhouse/fixtures/gateway';
import { RemoteBrowserEngine, readConfigFile } from '@wheelhouse/server';
import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { z } from 'zod';
import { parseChord } from '../../packages/cdp/src/input/keys.ts';
import { parseBrowserAction } from '../../packages/computer-use/src/adapters/spec-actions.ts';
import { RunError } from '../../packages/computer-use/src/errors.ts';
import { readJsonReply } from '../../packages/computer-use/src/models/model-client.ts';
import { parseTrace } from '../../packages/computer-use/src/traces/trace.ts';

const settings = { seed: Number(process.env.FUZZ_SEED ?? 1), numRuns: Number(process.env.FUZZ_RUNS ?? 300) };

const awkward = fc.constantFrom(
  '',
  ' ',
  '__proto__',
  'constructor',
  'toString',
  '\ud800',
  '\0',
  '1e999',
  '-0',
  'true',
  '{{a}}',
  '%',
  '*',
  '[::',
  'e1',
  'a'.repeat(5000),
);
const scalar = fc.oneof(
  awkward,
  fc.string({ unit: 'binary' }),
  fc.integer(),
  fc.double({ noNaN: true, noDefaultInfinity: true }),
  fc.boolean(),
  fc.constant(null),
);
const junk = fc.oneof({ arbitrary: scalar, weight: 4 }, fc.jsonValue({ maxDepth: 3 }), fc.dictionary(awkward, scalar));

/** Mostly of the schema's own shape, so that the fuzz gets past the first check. */
function near(schema, depth = 0) {
  const rarely = (own) => fc.oneof({ arbitrary: own, weight: 9 }, junk);
  if (depth > 5) return junk;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault) return near(schema.unwrap(), depth);
  if (schema instanceof z.ZodObject) {
    const fields = Object.entries(schema.shape);
    const requiredKeys = fields.filter(([, field]) => !field.safeParse(undefined).success).map(([name]) => name);
    return rarely(
      fc.record(Object.fromEntries(fields.map(([name, field]) => [name, near(field, depth + 1)])), { requiredKeys }),
    );
  }
  if (schema instanceof z.ZodUnion) return fc.oneof(...schema.options.map((option) => near(option, depth)));
  if (schema instanceof z.ZodArray) return rarely(fc.array(near(schema.element, depth + 1), { maxLength: 3 }));
  if (schema instanceof z.ZodEnum) return rarely(fc.constantFrom(...schema.options));
  if (schema instanceof z.ZodLiteral) return fc.constantFrom(...schema.values);
  if (schema instanceof z.ZodNumber) return rarely(fc.integer({ min: -5, max: 900 }));
  return schema instanceof z.ZodBoolean
    ? rarely(fc.boolean())
    : schema instanceof z.ZodString
      ? rarely(fc.oneof(awkward, fc.string()))
      : junk;
}

/** A good document with one value in it replaced. */
function mutated(good) {
  const paths = (value, path = []) => [
    path,
    ...Object.entries(typeof value === 'object' && value ? value : {}).flatMap(([key, item]) =>
      paths(item, [...path, key]),
    ),
  ];
  const put = (value, [key, ...rest], item) =>
    key === undefined ? item : Object.assign(structuredClone(value), { [key]: put(value[key], rest, item) });
  return fc.tuple(fc.constantFrom(...paths(good)), junk).map(([path, item]) => put(good, path, item));
}

const cut = (texts) =>
  fc
    .tuple(texts, fc.nat(), fc.string({ maxLength: 3 }))
    .map(
      ([text, at, insert]) => text.slice(0, at % (text.length + 1)) + insert + text.slice((at % (text.length + 1)) + 1),
    );
const pieces = (...parts) =>
  fc
    .array(fc.oneof(fc.constantFrom(...parts), awkward, fc.string({ maxLength: 2 })), { maxLength: 6 })
    .map((chosen) => chosen.join(''));
const address = pieces(
  'http://',
  'https://',
  '//',
  'a.test',
  '127.1',
  '[::1]',
  ':80',
  '/',
  '@',
  '.',
  '*.',
  '10.0.0.0/8',
);

function expectOnlyRefusals(inputs, parse) {
  const property = fc.asyncProperty(inputs, async (input) => {
    const outcome = await Promise.resolve(input)
      .then(parse)
      .then(
        () => undefined,
        (error) => error,
      );
    expect(outcome instanceof WheelhouseError || outcome instanceof RunError ? undefined : outcome).toBeUndefined();
  });
  return fc.assert(property, settings);
}

it('tool arguments', () => {
  const calls = fc.oneof(
    ...Object.values(tools).map(({ Arguments }) => near(Arguments).map((args) => ({ Arguments, args }))),
  );
  return expectOnlyRefusals(calls, ({ Arguments, args }) => parseInput(Arguments, args, 'arguments'));
});

it('key chords', () =>
  expectOnlyRefusals(pieces('ctrl', 'Shift', 'cmd', '+', '-', ' ', 'Enter', 'a', 'é', '😀'), parseChord));

it('addresses and domain lists', async () => {
  await expectOnlyRefusals(address, (text) => new NetworkPolicy({}).refusePage(parseWebAddress(text)));
  await expectOnlyRefusals(address, (text) =>
    new NetworkPolicy({ BlockedDomains: [text] }).refusePage(new URL('https://a.test')),
  );
});

it('model replies', async () => {
  const actions = [
    { Type: 'Click', BoundingBox: { XMin: 1, YMin: 1, XMax: 2, YMax: 2 }, Button: 'Left' },
    { Type: 'Keypress', Key: 'a', Modifiers: ['Shift'] },
    { Type: 'Type', Ref: 'e1', Text: 'a' },
    { Type: 'Drag', StartX: 1, StartY: 1, EndX: 2, EndY: 2 },
  ];
  const replies = cut(
    mutated({ reasoning: 'Go "on" {', actions }).map((reply) => `Here:\n\`\`\`json\n${JSON.stringify(reply)}\n\`\`\``),
  );
  await expectOnlyRefusals(replies, (text) =>
    readJsonReply(z.object({ actions: z.array(z.unknown()) }), text).actions.map(parseBrowserAction),
  );
});

it('traces', () =>
  expectOnlyRefusals(mutated(JSON.parse(readFileSync('apps/cli/demo/trace.json', 'utf8'))), parseTrace));

it('configuration files', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'fuzz-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const good = {
    Version: 1,
    Port: 1,
    AllowedOrigins: ['https://a.test'],
    Providers: [{ Name: 'Steel', SupportedFeatures: { Stealth: true }, Configuration: { ApiKey: 'k' } }],
  };
  const texts = mutated(good).map((config) => JSON.stringify(config));
  await expectOnlyRefusals(fc.oneof(texts, cut(texts)), async (text) => {
    writeFileSync(join(folder, 'config.json'), text);
    const { Providers = [] } = await readConfigFile(join(folder, 'config.json'));
    await new RemoteBrowserEngine({ Providers }).Config();
  });
});

it('HTTP bodies and WebSocket messages', async () => {
  const { url, SessionID, engine } = await fakeGateway();
  // Apart from those that would end this session or start a real browser.
  const usable = Object.entries(operations).filter(
    ([name]) => !['endSession', 'createSession', 'deleteProfile'].includes(name),
  );
  const calls = fc.oneof(
    ...usable.map(([name, { Input, Http }]) => near(Input).map((input) => ({ name, Http, input }))),
  );
  const socket = new WebSocket(`${url}/v1/sessions/${SessionID}/ws`, { headers: { authorization: `Bearer ${ADMIN}` } });
  onTestFinished(() => socket.terminate());
  await once(socket, 'message');
  const faults = [];
  socket.on(
    'message',
    (data, isBinary) => !isBinary && JSON.parse(data).Problem?.status === 500 && faults.push(JSON.parse(data)),
  );
  let ID = 0;
  const property = fc.asyncProperty(calls, fc.nat(200), async ({ name, Http, input }, damage) => {
    const message = JSON.stringify({ Type: 'call', ID: ++ID, Operation: name, Input: input });
    socket.send(damage % 5 === 0 ? message.slice(0, damage) : message);
    const path = (Http?.Path ?? '/healthz').replace(':SessionID', SessionID).replace(/:\w+/, 'x');
    const body = Http && Http.Method !== 'GET' ? JSON.stringify(input) : undefined;
    const response = await fetch(url + path, {
      method: Http?.Method,
      body,
      headers: { authorization: `Bearer ${ADMIN}` },
    });
    expect([response.status, await response.text()]).not.toContain(500);
  });
  await fc.assert(property, settings);
  expect([faults, socket.readyState, engine.ActiveSessions.length]).toEqual([[], WebSocket.OPEN, 1]);
});
