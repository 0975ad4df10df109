import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { serveSite } from '@wheelhouse/fixtures';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { makeAuthority } from '../../fixtures/src/certificates.ts';
import { descendantsOf } from '../../fixtures/src/processes.ts';
import { listening, serveHttpProxy, serveSocksProxy } from '../../fixtures/src/proxies.ts';
import { engineWith } from './providers.ts';

const PASSWORD = 'p@ss/w#rd:9x';
const credentials = `ada:${PASSWORD}`;

let site, secure, company, stranger;
beforeAll(async () => {
  [company, stranger] = [makeAuthority('Company', { barredFrom: 'barred.localhost' }), makeAuthority('Stranger')];
  const certificates = {
    'good.localhost': company.issue('good.localhost'),
    'other.localhost': company.issue('good.localhost'),
    'old.localhost': company.issue('old.localhost', { expired: true }),
    'barred.localhost': company.issue('barred.localhost'),
    'stranger.localhost': stranger.issue('stranger.localhost'),
  };
  const server = createServer(company.issue('127.0.0.1'), (_request, response) => response.end('Secure page'));
  for (const [host, certificate] of Object.entries(certificates)) server.addContext(host, certificate);
  secure = await listening(server);
  site = await serveSite({
    '/': '<form method="post" action="/sent"><input name="note" value="Hello"><button>Send</button></form>',
    '/sent': async (request, response) =>
      response
        .writeHead(200, [
          ['set-cookie', 'a=1'],
          ['set-cookie', 'b=2'],
        ])
        .end(`Got ${Buffer.concat(await request.toArray()).toString()}`),
    '/cookies': ({ headers }, response) => response.end(`Cookies ${headers.cookie}`),
  });
});
afterAll(async () => {
  await Promise.all([site.close(), secure.close()]);
  for (const authority of [company, stranger]) authority.remove();
});

const selfHosted = (options?) => engineWith({ Name: 'Self-Hosted Chrome' }, options);
async function served(starting) {
  const proxy = await starting;
  onTestFinished(() => proxy.close());
  return proxy;
}
async function opener(starting) {
  const { call, handle } = await starting;
  const open = async (url) => {
    const { Success, Output } = await call('OpenUrl', { url });
    return `${Success ? 'OK' : 'Failed'}: ${Output}`;
  };
  return { open, call, handle };
}

it("trusts a company's authority, for the right name and time, and no other", async () => {
  const bundle = `${company.file}.bundle`;
  writeFileSync(bundle, `\uFEFFOur root\n${readFileSync(company.file, 'utf8')}`.replaceAll('\n', '\r\n'));
  const { engine, start } = selfHosted({ TrustedCertificates: bundle });
  await engine.KeepWarm();
  const { open } = await opener(start());
  const at = (name) => open(`https://${name}.localhost:${secure.port}`);
  expect(await at('good')).toMatch(/^OK.*Secure page/s);
  expect(await open(`https://127.0.0.1:${secure.port}`)).toMatch(/^OK.*Secure page/s);
  expect(await at('barred')).toMatch(/^Failed.*ERR_CERT_/s);
  expect(await at('other')).toMatch(/^Failed.*ERR_CERT_COMMON_NAME_INVALID/s);
  expect(await at('old')).toMatch(/^Failed.*ERR_CERT_DATE_INVALID/s);
  expect(await at('stranger')).toMatch(/^Failed.*ERR_CERT_AUTHORITY_INVALID.*TrustedCertificates/s);
});

it('refuses a file that holds no certificate', async () => {
  for (const TrustedCertificates of [`${company.file}.missing`, company.file.replace(/pem$/, 'key')])
    await expect(selfHosted({ TrustedCertificates }).start()).rejects.toThrow(/^TrustedCertificates: .*Give a PEM/);
});

it("goes through the operator's proxy, under the policy, keeps its password, and never goes round it", async () => {
  const tls = company.issue('localhost');
  const proxy = await served(serveHttpProxy({ credentials, securePort: secure.port, tls }));
  const Proxy = { Server: `https://${credentials}@localhost:${proxy.port}`, Bypass: 'direct.localhost' };
  const { start, errors } = selfHosted({ Proxy, AllowPrivate: false, TrustedCertificates: company.file });
  const policy = { PrivateHosts: ['*.localhost'], BlockedDomains: ['ads.localhost'] };
  const { open, call, handle } = await opener(start(policy));
  const plain = `http://shop.localhost:${site.port}`;
  await open(plain);
  expect((await call('Click', { text: 'Send' })).Output).toContain('Got note=Hello');
  expect(await open(`${plain}/cookies`)).toContain('Cookies a=1; b=2');
  expect(await open('https://good.localhost')).toContain('Secure page');
  expect(await open(`https://good.localhost:${secure.port}`)).toMatch(/^Failed.*The proxy .* refused .*HTTP 403/s);
  expect(await open(`http://direct.localhost:${site.port}`)).toMatch(/^OK/);
  expect(await open(`http://ads.localhost:${site.port}`)).toContain('BlockedDomains');
  expect(await open(site.url)).toContain('PrivateHosts');
  expect(proxy.asked).toEqual(expect.arrayContaining([`POST ${plain}/sent`, 'CONNECT good.localhost:443']));
  expect(proxy.asked.join()).not.toMatch(/direct|ads|127/);

  expect(await open(`${plain}/proxy-error`)).toContain('Failed for {{proxy}}');
  expect(JSON.stringify([handle.State, handle.Events.After(0), descendantsOf(), errors])).not.toContain(PASSWORD);

  await proxy.close();
  expect(await open(`${plain}/unsent`)).toMatch(/^Failed.*The proxy .* could not be reached/s);
  expect(site.requests).not.toContain('/unsent');
});

it('says when a proxy refuses the password', async () => {
  const proxy = await served(serveHttpProxy({ credentials }));
  const Proxy = { server: `127.0.0.1:${proxy.port}`, username: 'ada', password: 'mistaken' };
  const { open } = await opener(selfHosted().start({ Proxy }));
  for (const url of [site.url, 'https://good.localhost'])
    expect(await open(url)).toMatch(/^Failed.*answered 407\. Check the Username and Password in Proxy/s);
});

it('goes through a SOCKS proxy', async () => {
  const proxy = await served(serveSocksProxy(credentials));
  const Proxy = `socks5://ada:${encodeURIComponent(PASSWORD)}@127.0.0.1:${proxy.port}`;
  const { open } = await opener(selfHosted().start({ Proxy }));
  expect(await open(`http://shop.localhost:${site.port}`)).toContain('button "Send"');
  expect(proxy.asked).toContain('shop.localhost');
});

it("refuses a session's proxy on this machine, unless the operator allows it", async () => {
  const params = { Proxy: site.url, PrivateHosts: ['*'], StartUrl: site.url };
  await expect(selfHosted({ AllowPrivate: false }).start(params)).rejects.toThrow(/Proxy is refused.*operator/);
  const { engine, start } = selfHosted();
  engine.ReservedPorts.add(site.port);
  await expect(start(params)).rejects.toThrow(/Proxy is refused.*own port/);
});
