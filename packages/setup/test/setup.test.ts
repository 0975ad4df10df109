import { execFileSync } from 'node:child_process';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { serveSite } from '@wheelhouse/fixtures';
import which from 'which';
import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { downloadChrome } from '../src/chrome.ts';
import {
  diagnose,
  diagnoseFonts,
  ensureChrome,
  ensureFonts,
  ensureMediaPackages,
  ensureMediaWorker,
  findChrome,
} from '../src/index.ts';
import { installOnce } from '../src/system.ts';
import { mediaPackagesFolder } from '../src/media.ts';
import { ensureAptPackages } from '../src/system.ts';

const installed = { packages: await ensureMediaPackages(), worker: await ensureMediaWorker() };

let folder, cache, steps;
const progress = (step) => steps.push(step);

beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'set up '));
  cache = join(folder, 'cache');
  steps = [];
  vi.stubEnv('WHEELHOUSE_CACHE_DIR', cache);
  vi.stubEnv('MEDIASOUP_WORKER_BIN', '');
});
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
  rmSync(folder, { recursive: true });
});

/** Leaves on PATH only these scripts and a few harmless tools, so that no real installer can run. */
function onlyPrograms(scripts) {
  const bin = join(folder, 'bin');
  mkdirSync(bin);
  for (const name of ['tar', 'gzip', 'nice', 'mkdir', 'cp']) symlinkSync(which.sync(name), join(bin, name));
  for (const [name, script] of Object.entries(scripts))
    writeFileSync(join(bin, name), `#!/bin/sh\n${String(script)}\n`, { mode: 0o755 });
  vi.stubEnv('PATH', bin);
  return bin;
}

/** A download server that gives `body` for every path, or 404 without one. */
async function mirror(variable, body?) {
  const respond = (_request, response) => response.writeHead(body ? 200 : 404, { connection: 'close' }).end(body);
  const site = await serveSite(new Proxy({}, { get: () => respond }));
  onTestFinished(() => site.close());
  vi.stubEnv(variable, site.url);
  return site;
}

describe('the cache', () => {
  const fill = vi.fn(async (scratch) => (writeFileSync(join(scratch, 'part'), ''), scratch));
  beforeEach(() => void fill.mockClear());

  it('is filled once, however many ask at the same time', async () => {
    await Promise.all([1, 2, 3].map(() => installOnce(join(cache, 'thing'), progress, fill)));
    expect(fill).toHaveBeenCalledOnce();
    expect(readdirSync(cache, { recursive: true })).toEqual(['thing', 'thing/part']);
  });

  it('keeps nothing of an attempt that failed', async () => {
    const fail = (scratch) => fill(scratch).then(() => Promise.reject(new Error('The disk is full.')));
    await expect(installOnce(join(cache, 'thing'), progress, fail)).rejects.toThrow('disk is full');
    expect(readdirSync(cache)).toEqual([]);
  });

  it('takes over from a run that was killed', async () => {
    for (const name of ['thing.lock', 'thing.partial-old']) mkdirSync(join(cache, name), { recursive: true });
    utimesSync(join(cache, 'thing.lock'), 0, 0);
    await installOnce(join(cache, 'thing'), progress, fill);
    expect(readdirSync(cache)).toEqual(['thing']);
  });

  it('names its setting when it cannot be written', async () => {
    writeFileSync(cache, '');
    await expect(installOnce(join(cache, 'thing'), progress, fill)).rejects.toThrow('Set WHEELHOUSE_CACHE_DIR');
  });
});

describe('Chrome', () => {
  it('is found on PATH, unless one is configured', () => {
    vi.stubEnv('WHEELHOUSE_CHROME', '');
    const bin = onlyPrograms({ chromium: '', mine: '' });
    expect([findChrome(), findChrome('mine')]).toEqual([join(bin, 'chromium'), join(bin, 'mine')]);
  });

  it('is not replaced by another when its path is mistyped', async () => {
    await expect(ensureChrome(join(folder, 'chrom'), progress)).rejects.toThrow(/no program at .*chrom\. Correct/);
    expect(steps).toEqual([]);
  });

  it("gives this system's own command when the download fails", async () => {
    onlyPrograms({ dnf: '' });
    await mirror('WHEELHOUSE_CHROME_MIRROR');
    await expect(downloadChrome(progress)).rejects.toThrow(/could not be installed[^]*sudo dnf install -y chromium$/);
    expect(readdirSync(cache)).toEqual([]);
  });
});

describe('system packages', () => {
  const withApt = (uid) => {
    vi.spyOn(process, 'getuid').mockReturnValue(uid);
    onlyPrograms({ 'dpkg-query': 'echo installed make', 'apt-get': `echo "$@" >> '${folder}/apt.log'` });
  };

  it('are installed for root, where they are missing', async () => {
    withApt(0);
    await ensureAptPackages(['make', 'g++'], progress);
    expect(await readFile(join(folder, 'apt.log'), 'utf8')).toMatch(/^update .*\ninstall .*=300 g\+\+\n$/);
  });

  it('are left to anyone else, who is told the command', async () => {
    withApt(1000);
    await expect(ensureAptPackages(['make', 'g++'], progress)).rejects.toThrow(
      'sudo apt-get update && sudo apt-get install -y g++',
    );
    expect(existsSync(join(folder, 'apt.log'))).toBe(false);
  });
});

describe('fonts', () => {
  beforeEach(() => void vi.spyOn(process, 'platform', 'get').mockReturnValue('linux'));
  const onlyEmoji = 'case $1 in *1f680) echo Emoji;; esac';

  it('are named when they are missing, with the command', async () => {
    onlyPrograms({ 'fc-list': onlyEmoji, dnf: '' });
    expect(await diagnoseFonts()).toMatchObject({
      detail: 'none for Chinese, Japanese, Korean',
      remedy: expect.stringContaining('dnf install'),
    });
  });

  it('are installed for root, and a failure is only told', async () => {
    vi.spyOn(process, 'getuid').mockReturnValue(0);
    onlyPrograms({ 'fc-list': onlyEmoji, 'dpkg-query': '', 'apt-get': 'echo No space left >&2; exit 100' });
    await ensureFonts(progress);
    expect(steps.join('\n')).toMatch(/Installing .*fonts-noto-cjk[^]*boxes.*No space left/);
  });

  it('are left alone when they are there', async () => {
    onlyPrograms({ 'fc-list': 'echo Noto' });
    await ensureFonts(progress);
    expect([steps, (await diagnoseFonts()).remedy]).toEqual([[], undefined]);
  });
});

describe('the media stack', () => {
  const RELEASES = 'MEDIASOUP_WORKER_PREBUILT_DOWNLOAD_BASE_URL';
  function archiveOf(script) {
    writeFileSync(join(folder, 'mediasoup-worker'), `#!/bin/sh\n${script}\n`);
    return execFileSync('tar', ['-cz', '-C', folder, 'mediasoup-worker']);
  }

  it('takes the official worker, and downloads it once', async () => {
    const site = await mirror(RELEASES, archiveOf('exit 41'));
    onlyPrograms({});
    const worker = await ensureMediaWorker(progress);
    expect(await ensureMediaWorker(progress)).toBe(worker);
    expect(await readFile(worker, 'utf8')).toContain('exit 41');
    expect(site.requests).toEqual([expect.stringMatching(/^\/3\.32\.2\/mediasoup-worker-3\.32\.2-.*\.tgz$/)]);
  });

  it.each([
    ['cannot be downloaded', undefined, 'HTTP 404'],
    ['does not run here', 'echo GLIBC_2.38 not found; exit 1', 'GLIBC_2.38'],
  ])('builds a worker when the official one %s', async (_, script, reason) => {
    await mirror(RELEASES, script && archiveOf(script));
    mkdirSync(cache);
    symlinkSync(installed.packages, mediaPackagesFolder());
    vi.spyOn(process, 'getuid').mockReturnValue(0);
    const make = `test -f Makefile -a -d worker/src && mkdir out && cp '${installed.worker}' out/mediasoup-worker`;
    onlyPrograms({ 'dpkg-query': '', 'apt-get': '', make });
    expect(readdirSync(dirname(await ensureMediaWorker(progress)))).toEqual(['mediasoup-worker']);
    expect(steps.join('\n')).toMatch(new RegExp(`${reason}[^]*Building`));
  });

  it("quotes npm's reason, and says how to try again", async () => {
    onlyPrograms({ npm: 'echo "npm error code E403" >&2; exit 1' });
    await expect(ensureMediaPackages(progress)).rejects.toThrow(/E403[^]*cli\.js'? setup/);
    expect(readdirSync(cache)).toEqual([]);
  });
});

describe('the diagnosis', () => {
  it('passes a machine that is set up', async () => {
    vi.unstubAllEnvs();
    expect((await diagnose()).map(({ part, remedy }) => remedy ?? part)).toEqual([
      'Chrome',
      'Video encoder',
      'mediasoup',
    ]);
  });

  it('gives a remedy for each missing part, and installs nothing', async () => {
    expect((await diagnose(join(folder, 'chrom'))).map(({ remedy }) => remedy)).toEqual([
      expect.stringContaining('Correct WHEELHOUSE_CHROME'),
      expect.stringMatching(/^Run: .*cli\.js'? setup$/),
      expect.stringMatching(/^Run: .*cli\.js'? setup$/),
    ]);
    expect(existsSync(cache)).toBe(false);
  });

  it('quotes a part that is present and broken', async () => {
    const broken = join(onlyPrograms({ broken: 'echo libnss3.so is missing >&2; exit 127' }), 'broken');
    vi.stubEnv('MEDIASOUP_WORKER_BIN', broken);
    mkdirSync(mediaPackagesFolder(), { recursive: true });
    expect((await diagnose(broken)).map(({ detail }) => detail)).toEqual(
      ['libnss3.so', 'node-av', 'libnss3.so'].map((cause) => expect.stringMatching(`does not work: .*${cause}`)),
    );
  });
});
