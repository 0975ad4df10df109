// The samples of version 1 are as release 0.1.0 wrote or read them. They are never made again: a new format gets a new folder.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { CdpBrowserAdapter, ComputerUseEngine, parseTrace } from '@wheelhouse/computer-use';
import { serveSite } from '@wheelhouse/fixtures';
import { readConfigFile } from '@wheelhouse/server';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { PAGES, invoicePages } from '../fixtures/stored/pages.ts';
import { filesWithTyped } from './drivers/checkout.ts';
import { engineWith } from './drivers/providers.ts';

const ORIGIN = 'http://sample.localhost';
let site, folder;

// Storage belongs to an origin, port and all. So what the proxy dials as port 80 is our site.
vi.mock('node:net', async (original) => {
  const net = await original();
  return { ...net, connect: (options) => net.connect({ ...options, port: site.port }) };
});

beforeAll(async () => {
  site = await serveSite(PAGES);
  folder = mkdtempSync(join(tmpdir(), 'stored-'));
});
afterAll(() => (rmSync(folder, { recursive: true, maxRetries: 10 }), site.close()));

const sample = (name, version = 1) =>
  fileURLToPath(new URL(`../fixtures/stored/version-${version}/${name}`, import.meta.url));
const textOf = (name, version) => readFileSync(sample(name, version), 'utf8');

it('reads every setting of a version 1 configuration file', async () => {
  const config = await readConfigFile(sample('wheelhouse.config.json'));
  expect(config).toEqual(JSON.parse(textOf('wheelhouse.config.json')));
  const { engine } = engineWith({}, { Providers: config.Providers });
  await engine.Config();
  expect(engine.Base.ProviderByName('Office').Status).toBe('Active');
});

it('replays a version 1 trace', async () => {
  const result = await new ComputerUseEngine().Replay(parseTrace(JSON.parse(textOf('trace.json'))), {
    BrowserAdapter: new CdpBrowserAdapter({ AllowPrivate: true }),
    Context: { password: 'another-password' },
    ContextDomains: ['sample.localhost'],
  });
  expect(result, result.Detail).toMatchObject({ Success: true, Replay: { AllStepsSucceeded: true } });
  expect(site.requests).toContain('/sent?name=Customer&password=another-password&topic=Support');
});

it.each([1, 2])('keeps a version %i trace to its row, and follows its new id', async (version) => {
  Object.assign(site.routes, invoicePages([1039, 1040, 1041], 5013));
  site.requests.length = 0;
  const result = await new ComputerUseEngine().Replay(JSON.parse(textOf('trace-of-a-row.json', version)), {
    BrowserAdapter: new CdpBrowserAdapter({ AllowPrivate: true }),
    StartUrl: `${ORIGIN}/invoices`,
  });
  expect(result, result.Detail).toMatchObject({ Success: true, FinalUrl: `${ORIGIN}/receipts/5013` });
  expect(site.requests.filter((url) => url.startsWith('/pay'))).toEqual(['/pay?invoice=1041']);
});

it('reads every entry of a version 1 audit log', async () => {
  const [header, ...Entries] = textOf('audit.jsonl')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  copyFileSync(sample('audit.jsonl'), join(folder, `${header.SessionID}.jsonl`));
  const { engine } = engineWith({}, { Providers: [], AuditDir: folder });
  expect(await engine.GetAuditLog(header.SessionID)).toMatchObject({ ...header, Entries });
});

it('opens a version 1 profile with its cookies and storage, and clears what was typed from it', async () => {
  execFileSync('tar', ['-xzf', sample('profile.tar.gz'), '--no-same-owner'], { cwd: folder });
  expect(filesWithTyped(join(folder, 'work'))).toContain('./chrome/Default/History');
  const { start } = engineWith({ Name: 'Self-Hosted Chrome' }, { ProfilesDir: folder });
  for (const opening of ['first', 'second']) {
    const { call, handle } = await start({ Profile: 'work', StartUrl: `${ORIGIN}/stored` });
    await call('Wait', { text: 'Stored' });
    expect((await call('Inspect')).Output, opening).toContain('Stored: visit=1,local,indexed');
    await handle.Session.Close();
  }
  expect(filesWithTyped(join(folder, 'work'))).toEqual([]);
});
