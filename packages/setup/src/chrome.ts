import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import which from 'which';
import { ensureFonts } from './fonts.ts';
import {
  MACHINE,
  SetupError,
  cachePath,
  ensureAptPackages,
  hasCommand,
  installOnce,
  isRoot,
  printProgress,
  reasonOf,
  run,
  type Progress,
} from './system.ts';

const COMMANDS = ['google-chrome-stable', 'google-chrome', 'chromium', 'chromium-browser', 'chrome'];
const MAC_APPS = ['Google Chrome', 'Chromium'].map((name) => `Applications/${name}.app/Contents/MacOS/${name}`);
const USUAL_PLACES = [
  '/opt/google/chrome/chrome',
  '/usr/bin/chromium',
  '/usr/bin/chromium-browser',
  '/snap/bin/chromium',
  ...MAC_APPS.flatMap((app) => [join('/', app), join(homedir(), app)]),
];

/** The release of Chrome for Testing that puppeteer-core is made for. */
const CHROME_VERSION = '148.0.7778.97';

/** Where Chrome for Testing's own archive keeps the program. */
const DOWNLOADED_PROGRAM =
  process.platform === 'darwin' ? 'Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing' : 'chrome';

const downloadedChromeFolder = (): string => cachePath(`chrome-${CHROME_VERSION}-${MACHINE}`);
const downloadedChrome = (): string => join(downloadedChromeFolder(), DOWNLOADED_PROGRAM);

/**
 * The Chrome to run. One that is configured, here or by `WHEELHOUSE_CHROME`, is the only candidate: a mistyped path
 * must not silently start another browser.
 */
export function findChrome(configuredPath?: string): string | undefined {
  const configured = configuredPath || process.env.WHEELHOUSE_CHROME;
  for (const candidate of configured ? [configured] : [...COMMANDS, ...USUAL_PLACES, downloadedChrome()]) {
    const found = which.sync(candidate, { nothrow: true });
    if (found) return found;
  }
  return undefined;
}

const products = new Map<string, string>();

/**
 * A Chrome's answer to `--version`, or nothing if it has none. Asking would add a tenth to each start, so the answer
 * is kept, and is out of date after an update until a `fresh` one is asked for.
 */
export async function chromeProduct(chrome: string, { fresh = false } = {}): Promise<string> {
  const note = cachePath(`product-${createHash('sha256').update(chrome).digest('hex').slice(0, 16)}`);
  let product = fresh ? '' : (products.get(note) ?? (await readFile(note, 'utf8').catch(() => '')));
  if (!product) {
    product = (await run(chrome, ['--version'], { timeoutMs: 10_000 }).catch(() => '')).trim();
    // The cache may be read-only.
    if (product)
      await Promise.allSettled([mkdir(cachePath(), { recursive: true }).then(() => writeFile(note, product))]);
  }
  products.set(note, product);
  return product;
}

const INSTALL_COMMANDS = {
  brew: 'brew install --cask google-chrome',
  dnf: 'sudo dnf install -y chromium',
  pacman: 'sudo pacman -S chromium',
  zypper: 'sudo zypper install chromium',
  apk: 'sudo apk add chromium',
  'apt-get': 'sudo apt-get install -y chromium',
};

/** How to get a Chrome from this system's own packages. */
export function chromeRemedy(): string {
  const command = Object.entries(INSTALL_COMMANDS).find(([manager]) => hasCommand(manager))?.[1];
  return command
    ? `Run this, then try again:\n  ${command}`
    : 'Install Chrome from https://www.google.com/chrome, then try again.';
}

/** Gives the path of a Chrome, installing one if there is none. */
export async function ensureChrome(configuredPath?: string, progress: Progress = printProgress): Promise<string> {
  const found = findChrome(configuredPath);
  if (found) return found;
  const configured = configuredPath || process.env.WHEELHOUSE_CHROME;
  if (configured) {
    throw new SetupError(
      `There is no program at ${configured}. Correct WHEELHOUSE_CHROME or the Chrome setting, or remove it.`,
    );
  }
  // Debian's package brings its libraries and gets security updates. Ubuntu's is a snap, which containers cannot run.
  if (isRoot() && isDebian()) await ensureAptPackages(['chromium', 'fonts-liberation'], progress);
  else await downloadChrome(progress);
  await ensureFonts(progress);
  const installed = findChrome();
  if (installed) return installed;
  throw new SetupError('Chrome is installed, but its program was not found. Set WHEELHOUSE_CHROME to its path.');
}

function isDebian(): boolean {
  return existsSync('/etc/os-release') && /^ID=debian$/m.test(readFileSync('/etc/os-release', 'utf8'));
}

/** Puts Google's Chrome for Testing in the cache, once it has been seen to run here. */
export function downloadChrome(progress: Progress): Promise<void> {
  return installOnce(downloadedChromeFolder(), progress, async (scratch) => {
    try {
      if (process.platform === 'linux' && process.arch !== 'x64') {
        throw new Error(`there is no download for Linux on ${process.arch}`);
      }
      const { Browser, install } = await import('@puppeteer/browsers');
      progress(`Downloading Chrome ${CHROME_VERSION}...`);
      const { executablePath } = await install({
        browser: Browser.CHROME,
        buildId: CHROME_VERSION,
        cacheDir: scratch,
        baseUrl: process.env.WHEELHOUSE_CHROME_MIRROR || undefined,
        installDeps: isRoot() && hasCommand('apt-get'),
        downloadProgressCallback: byQuarters(progress),
      });
      await checkChrome(executablePath);
      return executablePath.slice(0, -DOWNLOADED_PROGRAM.length - 1);
    } catch (error) {
      throw new SetupError(`Chrome could not be installed: ${reasonOf(error)}\n${chromeRemedy()}`, { cause: error });
    }
  });
}

function byQuarters(progress: Progress): (done: number, total: number) => void {
  let reported = 0;
  return (done, total) => {
    const percent = Math.floor((4 * done) / total) * 25;
    if (percent > reported) progress(`  ${(reported = percent)}% of ${Math.round(total / 1e6)} MB`);
  };
}

/** Has Chrome render a blank page, which shows up missing libraries and a blocked sandbox. Gives its version. */
export async function checkChrome(chrome: string): Promise<string> {
  const profile = await mkdtemp(join(tmpdir(), 'wheelhouse-'));
  const options = { timeoutMs: 60_000, env: { TMPDIR: profile } };
  try {
    const flags = [
      '--headless',
      '--no-first-run',
      '--use-mock-keychain',
      '--password-store=basic',
      '--disable-background-networking',
      '--host-resolver-rules=MAP * ~NOTFOUND',
      `--user-data-dir=${profile}`,
      ...(isRoot() ? ['--no-sandbox'] : []),
    ];
    const page = await run(chrome, [...flags, '--dump-dom', 'about:blank'], options);
    if (!page.includes('<html')) throw new Error('it ran, but rendered no page');
    return (await run(chrome, ['--version'], options)).trim();
  } finally {
    await rm(profile, { recursive: true, force: true, maxRetries: 5 });
  }
}
