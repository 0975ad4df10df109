import fc from 'fast-check';
import { expect, it } from 'vitest';
import { z } from 'zod';
import { parseInput, parseJson } from '../src/index.ts';

const schema = z.object({ Text: z.string() });
const textOf = (data) => parseInput(schema, data, 'input').Text;

it.each(['0', '-7', '4929739100462283', '9007199254740991', '12.5', '0.000001', '-1234567890.12'])(
  'takes the number %s as text',
  (written) => expect(textOf({ Text: Number(written) })).toBe(written),
);

it.each(['6200123456780004123', '9007199254740993', '1e21', '1e-7', '0.1234567890123456789', '1e999'])(
  'refuses the number %s as text, by name',
  (written) => expect(() => textOf({ Text: Number(written) })).toThrow(/Text: .* Put it in quotes/),
);

it('keeps the digits of any long number in JSON, or refuses it', () => {
  const long = fc.stringMatching(/^-?[1-9]\d{15,30}$|^\d\.0{14,20}\d$|^[1-9]\d{0,15}\.\d{15,20}$/);
  const outcomeOf = (written) => {
    try {
      return textOf(parseJson(`{"Text":${written}}`));
    } catch (error) {
      return error.message.includes('Put it in quotes') ? written : error.message;
    }
  };
  fc.assert(
    fc.property(long, (written) => {
      expect(outcomeOf(written)).toBe(written);
    }),
  );
});

it('reads all other JSON as JSON.parse does', () => {
  const tricky = {
    '"6200123456780004123': ['\\', ' 6200123456780004123 \\" 6200123456780004123', 1.2345678901234567e300],
  };
  const same = (value) => {
    expect(parseJson(JSON.stringify(value))).toEqual(JSON.parse(JSON.stringify(value)));
  };
  fc.assert(fc.property(fc.jsonValue(), same), { examples: [[tricky], ['7'.repeat(30_000_000)]] });
  expect(() => parseJson('{6200123456780004123: 1}')).toThrow('JSON');
});

it('still reads a long number where a number is wanted', () => {
  expect(parseInput(z.object({ X: z.number() }), parseJson('{"X": 0.10000000000000001}'), 'input')).toEqual({ X: 0.1 });
});
