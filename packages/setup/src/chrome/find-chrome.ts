import { homedir } from 'node:os';
import { join } from 'node:path';
import which from 'which';
import { MACHINE, cachePath } from '../cache.ts';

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
export const CHROME_VERSION = '148.0.7778.97';

/** Where Chrome for Testing's own archive keeps the program. */
export const DOWNLOADED_PROGRAM =
  process.platform === 'darwin' ? 'Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing' : 'chrome';

export const downloadedChromeFolder = (): string => cachePath(`chrome-${CHROME_VERSION}-${MACHINE}`);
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
