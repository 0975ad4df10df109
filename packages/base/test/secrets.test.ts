import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Redactor, Secrets, domainsOfStartUrl, maskData } from '../src/index.ts';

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
  [{ key: 'Welcome2024!' }, 'Welcome… Welcome2 Welcome2024', 'Welcome… Welcome2 Welcome2024'],
  [{ card: '4929123456781234' }, 'Card 4929 1234 5678 1234 or 4929-1234-5678-1234.', 'Card {{card}} or {{card}}.'],
  [{ card: '4929 1234 5678 1234' }, '?n=4929123456781234&m=4929+1234+5678+1234', '?n={{card}}&m={{card}}'],
  [{ card: '4929123456781234' }, '４９２９\u00a0１２３４\u00a0５６７８\u00a0１２３４', '{{card}}'],
  [{ phone: '4155550134' }, 'Call (415) 555-0134 now', 'Call ({{phone}} now'],
  [{ id: '078-05-1120' }, 'SSN078051120', 'SSN{{id}}'],
  [{ pin: '4821' }, 'PIN4821, 4 8 2 1, 148210 and $48.21', 'PIN{{pin}}, {{pin}}, 148210 and $48.21'],
  [{ cvc: '123' }, 'Pay $123 or 123.00, code 123,12/28', 'Pay $123 or 123.00, code {{cvc}},12/28'],
  [{ pay: '85000', born: '1984-03-09' }, '$85,000 on 03/09/1984 or 09.03.1984', '${{pay}} on {{born}} or {{born}}'],
  [{ phone: '07700900123', until: '12/28' }, '+44 7700 900123, 12/2028', '+44 {{phone}}, {{until}}'],
  [
    { home: '4 Quay Street\nPortsmouth' },
    'To 4 Quay Street, Portsmouth. Town: Portsmouth',
    'To {{home}}. Town: {{home}}',
  ],
  [{ key: 'what?now:*9' }, 'receipt-what_now__9.pdf', 'receipt-{{key}}.pdf'],
])('with %j turns %j into %j', (values, text, expected) => {
  expect(protecting(values).Redact(text)).toBe(expected);
});

it('leaves our own vocabulary alone', () => {
  const event = { Type: 'admin', Holder: { ParticipantID: 'admin' }, Title: 'admin' };
  expect(protecting({ user: 'admin' }).Redact(event)).toEqual({ ...event, Title: '{{user}}' });
});

it('finds Base64 at each of its three alignments', () => {
  const redactor = protecting({ a: 'correct-horse-9' });
  for (const before of ['', 'u', 'u:', 'user:'])
    for (const encoding of ['base64', 'base64url']) {
      const rest = redactor.Redact(Buffer.from(`${before}correct-horse-9;`).toString(encoding)).split('{{a}}');
      expect(rest).toHaveLength(2);
      expect(rest.join('').replaceAll('=', '').length).toBeLessThan(before.length * 1.5 + 3);
    }
});

it("masks keys, numbers and any field of someone else's data", () => {
  const redactor = protecting({ id: '7731902' });
  expect(maskData({ MemberID: '7731902', Type: 7731902, 7731902: [12] }, (text) => redactor.Redact(text))).toEqual({
    MemberID: '{{id}}',
    Type: '{{id}}',
    '{{id}}': [12],
  });
});

it('takes a Context at its limit, and still finds each value in a long text', () => {
  const values = Array.from({ length: 1000 }, (_, index) => `${index}:`.padEnd(10_000, `.*+?[${index}`));
  const secrets = new Secrets();
  secrets.Add({ values }, []);
  expect(secrets.Redact(`${'word '.repeat(200_000)}${values[0]} and ${values[999]}`).slice(1_000_000)).toBe(
    '{{values[0]}} and {{values[999]}}',
  );
});

it('withdraws a draft without undoing another protection of the same value', () => {
  const redactor = protecting({ pin: '4821' });
  for (const value of ['4821', 'partial']) redactor.Withdraw(redactor.Protect('password', value, { draft: true }));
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
