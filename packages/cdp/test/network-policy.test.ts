// Nothing here connects to anything: addresses are judged by the classifier, and names by an injected resolver.
import { describe, expect, it } from 'vitest';
import { NetworkPolicy, classifyAddress, parseWebAddress } from '../src/index.ts';

const PUBLIC = '93.184.215.14';
const policyOf = (options = {}, addresses = [PUBLIC]) => new NetworkPolicy(options, async () => addresses);
const refusalOf = async (policy, host, port = 443) => (await policy.admit(host, port)).refusal;

it.each([
  ['public', [PUBLIC, '2606:4700::1', '::ffff:8.8.8.8', '64:ff9b::808:808']],
  [
    'loopback',
    ['127.0.0.1', '127.9.9.9', '0.0.0.0', '::1', '::', '::ffff:127.0.0.1', '64:ff9b::7f00:1', '2002:7f00:1::'],
  ],
  ['private', ['10.0.0.1', '172.16.0.1', '192.168.1.1', '100.64.0.1', 'fc00::1', '198.18.0.1', '::ffff:10.0.0.1']],
  [
    'forbidden',
    [
      '169.254.169.254',
      'fe80::1',
      '::ffff:169.254.1.1',
      'fd00:ec2::254',
      '100.100.100.200',
      '224.0.0.1',
      '255.255.255.255',
    ],
  ],
])('classifies as %s: %j', (kind, addresses) => {
  expect(addresses.map(classifyAddress)).toEqual(addresses.map(() => kind));
});

describe('by default', () => {
  it.each([
    'localhost',
    'LOCALHOST.',
    'a.localhost',
    '127.1',
    '2130706433',
    '0x7f.1',
    '0177.0.0.1',
    '::1',
    '[::ffff:7f00:1]',
    '１２７.0.0.1',
    '10.0.0.1',
  ])('refuses %s, and names the setting', async (host) =>
    expect(await refusalOf(policyOf(), host)).toContain('PrivateHosts'),
  );

  it('judges a name by every one of its addresses, each time, and gives only those that it checked', async () => {
    const answers = [[PUBLIC], ['127.0.0.1'], [PUBLIC, '10.0.0.1']];
    const policy = new NetworkPolicy(
      { StartUrl: 'https://changing.test', AllowedDomains: ['changing.test'] },
      async () => answers.shift(),
    );
    expect(await policy.admit('changing.test', 443)).toEqual({ addresses: [PUBLIC] });
    expect(await refusalOf(policy, 'changing.test')).toContain('loopback');
    expect(await refusalOf(policy, 'changing.test')).toContain('private');
  });

  it.each([
    'file:///etc/hosts',
    'chrome://version',
    'javascript:alert(1)',
    'data:text/html,x',
    'view-source:https://a.test',
    'about:settings',
  ])('does not open %s', (address) => expect(() => parseWebAddress(address)).toThrow('blocked'));
});

it.each([
  [{ AllowPrivate: true }, 'intranet.test'],
  [{ PrivateHosts: ['*.test'] }, 'intranet.test'],
  [{ PrivateHosts: ['10.0.0.0/8'] }, 'intranet.test'],
  [{ StartUrl: '10.0.0.1/app' }, '10.0.0.1'],
  [{ AllowedDomains: ['localhost'] }, 'localhost'],
])('%j opens %s', async (options, host) => {
  expect(await refusalOf(policyOf(options, ['10.0.0.1']), host)).toBeUndefined();
});

it("opens no link-local address, nor the gateway's port, whatever is set", async () => {
  const options = { AllowPrivate: true, PrivateHosts: ['*'], ReservedPorts: new Set([8787]) };
  expect(await refusalOf(policyOf(options, ['169.254.1.1']), 'name.test')).toContain('no setting allows');
  expect(await refusalOf(policyOf(options, ['127.0.0.1']), 'name.test', 8787)).toContain('own port');
});

it.each([
  ['Example.COM', 'example.com', true],
  ['https://example.com/path', 'example.com', true],
  ['example.com.', 'EXAMPLE.com', true],
  ['example.com', 'example.com.', true],
  ['bücher.test', 'xn--bcher-kva.test', true],
  ['*.example.com', 'a.b.example.com', true],
  ['example.com', 'www.example.com', false],
  ['*.example.com', 'notexample.com', false],
  ['example.com:8443', 'example.com', false],
])('the pattern %s covers %s: %s', async (pattern, host, covers) => {
  expect((await refusalOf(policyOf({ BlockedDomains: [pattern] }), host)) !== undefined).toBe(covers);
  expect(policyOf({ AllowedDomains: [pattern] }).refusePage(new URL(`https://${host}`)) === undefined).toBe(covers);
});

it('lets BlockedDomains outrank AllowedDomains, which governs other requests only under StrictNetwork', async () => {
  const lists = { AllowedDomains: ['*.a.test'], BlockedDomains: ['ads.a.test'] };
  expect(policyOf(lists).refusePage(new URL('https://ads.a.test'))).toContain('BlockedDomains');
  expect(await refusalOf(policyOf(lists), 'cdn.test')).toBeUndefined();
  expect(await refusalOf(policyOf({ ...lists, StrictNetwork: true }), 'cdn.test')).toContain('AllowedDomains');
  expect(() => policyOf({ BlockedDomains: ['a*b.test'] })).toThrow('BlockedDomains has "a*b.test"');
  expect(() => policyOf({ StrictNetwork: true })).toThrow('List them');
});
