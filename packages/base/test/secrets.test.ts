import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Redactor, Secrets, domainsOfStartUrl } from '../src/index.ts';

function protecting(values) {
  const redactor = new Redactor();
  for (const [label, value] of Object.entries(values)) redactor.Protect(label, value);
  return redactor;
}

it('replaces any secret in each of its usual encodings', () => {
  const secrets = fc.string({ unit: 'grapheme', minLength: 1, maxLength: 20 }).map((middle) => `sec${middle}ret`);
  const property = fc.property(secrets, (value) => {
    const forms = [
      value,
      encodeURIComponent(value),
      encodeURIComponent(encodeURIComponent(value)),
      encodeURI(value),
      new URLSearchParams({ '': value }).toString().slice(1),
      JSON.stringify(value).slice(1, -1),
      value.replaceAll('&', '&amp;').replaceAll('<', '&lt;'),
      Buffer.from(value).toString('base64').replace(/=+$/, ''),
    ];
    expect(protecting({ a: value }).Redact(forms)).toEqual(forms.map(() => '{{a}}'));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it.each([
  [{ cvc: '123' }, 'Order 41234, code 123.', 'Order 41234, code {{cvc}}.'],
  [{ n: '1' }, '1 of 12', '1 of 12'],
  [{ short: 'hunter', long: 'hunter22' }, 'hunter22 hunter', '{{long}} {{short}}'],
  [{ 'creds.password': 'password' }, 'password {{creds.password}}', '{{creds.password}} {{creds.password}}'],
  [{ key: 'abcdefgh' }, '"The key abcde…" and more…', '"The key {{key}}…" and more…'],
])('with %j turns %j into %j', (values, text, expected) => {
  expect(protecting(values).Redact(text)).toBe(expected);
});

it('leaves our own vocabulary alone', () => {
  const event = { Type: 'admin', Holder: { ParticipantID: 'admin' }, Title: 'admin' };
  expect(protecting({ user: 'admin' }).Redact(event)).toEqual({ ...event, Title: '{{user}}' });
});

it('takes back one protection without undoing another of the same value', () => {
  const redactor = protecting({ pin: '4821' });
  for (const value of ['4821', 'partial']) redactor.Protect('password', value)();
  expect(redactor.Redact('4821 partial')).toBe('{{pin}} partial');
});

it('fills in its own labels, refuses a mistyped one, and leaves other braces', () => {
  const secrets = new Secrets();
  secrets.Add({ creds: { password: '$&{{creds.password}}' } }, ['a.test']);
  const here = { host: 'a.test', isAmong: () => true };
  expect(secrets.Fill('{{ creds.password }} {{name}}', here)).toBe('$&{{creds.password}} {{name}}');
  expect(() => secrets.Fill('{{creds.pasword}}', here)).toThrow('Use one of: {{creds.password}}');
  expect(() => secrets.Add({ big: 'x'.repeat(10_001) }, [])).toThrow('at most');
});

it.each([
  ['https://Bank.test/login', ['bank.test:443']],
  ['bank.test', ['bank.test']],
  ['localhost:3000/a', ['localhost:3000']],
  ['about:blank', []],
  [undefined, []],
])('binds the Context of %s to %j', (url, domains) => {
  expect(domainsOfStartUrl(url)).toEqual(domains);
});
