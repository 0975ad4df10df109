import { browserSettingsSchema, parseInput, readProxyAddress } from '@wheelhouse/base';
import { describe, expect, it, onTestFinished } from 'vitest';
import { serveSite } from '../../../fixtures/src/site.ts';
import { serveSocksProxy } from '../../../fixtures/src/proxies.ts';
import { identityOf } from '../src/browser/identity.ts';
import { NetworkPolicy } from '../src/index.ts';
import { UpstreamProxy } from '../src/network/upstream-proxy.ts';

const parse = (settings) => parseInput(browserSettingsSchema, settings, 'options');

describe('settings', () => {
  it.each([
    [{ locale: 'en_gb.UTF-8' }, { Locale: 'en-GB' }],
    [{ timezone: 'america/new york' }, { TimeZone: 'America/New_York' }],
    [{ TimeZone: 'utc' }, { TimeZone: 'UTC' }],
    [{ Geolocation: { latitude: '0', longitude: '-2.5' } }, { Geolocation: { Latitude: 0, Longitude: -2.5 } }],
    [{ Geolocation: '48.86, 2.35' }, { Geolocation: '48.86, 2.35' }],
  ])('are read from %j, and again from the result', (written, meant) => {
    expect([parse(written), parse(parse(written))]).toEqual([meant, meant]);
  });

  it.each([
    { Locale: 'english' },
    { Locale: 'en-GB,en;q=0.9' },
    { TimeZone: 'Europe/Atlantis' },
    { TimeZone: 'BST' },
    { Geolocation: '91, 0' },
    { Geolocation: '48,86 2,35' },
    { Geolocation: { Latitude: 1 } },
    { UserAgent: 'Two\nlines' },
    { Proxy: 'ftp://ada:hunter2@proxy.test' },
    { Proxy: 'http://ada:hunter2@proxy.test:99999' },
    { Proxy: 'http://proxy.test/settings.pac' },
    { Proxy: { Password: 'hunter2' } },
  ])('refuse %j by name, without a password', (written) => {
    expect(() => parse(written)).toThrow(new RegExp(`^Invalid options\\. ${Object.keys(written)[0]}(?!.*hunter2)`));
  });

  it.each([
    ['Proxy.test:3128', { protocol: 'http', host: 'proxy.test', port: 3128 }],
    ['https://proxy.test:80/', { protocol: 'https', port: 80 }],
    ['SOCKS5H://[::1]', { protocol: 'socks5', host: '[::1]', port: 1080 }],
    ['http://CORP%5Cada:50%+a&b%40@proxy.test', { username: 'CORP\\ada', password: '50%+a&b@' }],
  ])('read the proxy %s', (written, meant) => expect(readProxyAddress(written)).toMatchObject(meant));
});

it.each([
  [
    '(Linux; Android 14; Pixel 8) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.6099.43 Mobile Safari/537.36',
    { platform: 'Android', platformVersion: '14.0.0', model: 'Pixel 8', mobile: true, fullVersion: '120.0.6099.43' },
  ],
  [
    '(Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0.0.0 Safari/537.36',
    { platform: 'macOS', brands: [{ brand: 'Not_A Brand' }, { brand: 'Chromium' }, { brand: 'Google Chrome' }] },
  ],
])('derives client hints from %s', (userAgent, hints) => {
  expect(identityOf(`Mozilla/5.0 ${userAgent}`).hints).toMatchObject(hints);
});

describe('behind a proxy', () => {
  const known = { 'intranet.test': ['10.0.0.5'], 'link.test': ['169.254.0.9'] };
  const resolve = async (host) => known[host] ?? Promise.reject(new Error('Unknown'));
  const admit = (host, options = {}) => new NetworkPolicy(options, resolve).admit(host, 443, true);

  it('a name that only the proxy knows is passed on', async () => {
    expect(await admit('shop.test')).toEqual({ addresses: [] });
    expect(await admit('wiki', { PrivateHosts: ['wiki'] })).toEqual({ addresses: [] });
  });

  it.each([
    ['intranet.test', {}, 'private'],
    ['wiki', {}, 'private'],
    ['wiki.internal', {}, 'private'],
    ['shop.test', { BlockedDomains: ['shop.test'] }, 'BlockedDomains'],
    ['metadata.google.internal', { AllowPrivate: true }, 'no setting'],
  ])('%s is refused', async (host, options, reason) => {
    expect(await admit(host, options)).toEqual({ refusal: expect.stringContaining(reason) });
  });

  it("the proxy's own address may be private only for the operator, and link-local for nobody", async () => {
    const locate = (Proxy, options) => new UpstreamProxy(Proxy, options, [], resolve).locate();
    await expect(locate('intranet.test', { Proxy: 'intranet.test' })).rejects.toThrow('private');
    expect(await locate('intranet.test', {})).toEqual(['10.0.0.5']);
    await expect(locate('link.test', {})).rejects.toThrow('no setting');
  });

  it('a wrong SOCKS password, and the wrong kind of proxy, are named', async () => {
    const [socks, http] = await Promise.all([serveSocksProxy('ada:right'), serveSite()]);
    for (const server of [socks, http]) onTestFinished(() => server.close());
    const tunnel = (Proxy) => new UpstreamProxy(Proxy, {}).tunnel('shop.test', 443, AbortSignal.timeout(20_000));
    await expect(tunnel(`socks5://ada:wrong@127.0.0.1:${socks.port}`)).rejects.toThrow('Username and Password');
    await expect(tunnel(`https://127.0.0.1:${http.port}`)).rejects.toThrow('failed at TLS');
  });
});
