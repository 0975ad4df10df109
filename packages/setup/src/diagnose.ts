import { existsSync } from 'node:fs';
import { checkChrome, chromeRemedy, findChrome } from './chrome.ts';
import { fontsRemedy, missingFonts } from './fonts.ts';
import { checkEncoder, checkWorker, mediaPackagesFolder, mediaWorkerPath } from './media.ts';
import { commandLine, reasonOf } from './system.ts';

export interface Finding {
  part: string;
  detail: string;
  /** Present if the part is missing or broken. */
  remedy?: string;
}

const runSetup = () => `Run: ${commandLine('setup')}`;

/** Runs each program that Wheelhouse needs, and installs nothing. */
export function diagnose(configuredChrome?: string): Promise<Finding[]> {
  return Promise.all([examineChrome(configuredChrome), examineEncoder(), examineWorker()]);
}

export async function diagnoseFonts(): Promise<Finding> {
  const part = 'Fonts';
  const missing = await missingFonts();
  if (missing.length === 0) return { part, detail: 'Chinese, Japanese, Korean and emoji' };
  return { part, detail: `none for ${missing.join(', ')}`, remedy: fontsRemedy() };
}

async function examineChrome(configuredPath?: string): Promise<Finding> {
  const part = 'Chrome';
  const chrome = findChrome(configuredPath);
  const configured = configuredPath || process.env.WHEELHOUSE_CHROME;
  const remedy = configured ? 'Correct WHEELHOUSE_CHROME or the Chrome setting, or remove it.' : undefined;
  if (!chrome) return { part, detail: configured ? `not at ${configured}` : 'not found', remedy: remedy ?? runSetup() };
  return examine(part, chrome, remedy ?? chromeRemedy(), checkChrome);
}

async function examineEncoder(): Promise<Finding> {
  const part = 'Video encoder';
  const folder = mediaPackagesFolder();
  if (!existsSync(folder)) return { part, detail: 'not installed', remedy: runSetup() };
  return examine(part, folder, `Delete that folder. ${runSetup()}`, checkEncoder);
}

async function examineWorker(): Promise<Finding> {
  const part = 'mediasoup';
  const worker = mediaWorkerPath();
  const configured = process.env.MEDIASOUP_WORKER_BIN;
  if (!configured && !existsSync(worker)) return { part, detail: 'not installed', remedy: runSetup() };
  const remedy = configured ? 'Correct MEDIASOUP_WORKER_BIN, or remove it.' : `Delete its folder. ${runSetup()}`;
  return examine(part, worker, remedy, checkWorker);
}

/** Runs the program at a path, and gives its name and version. */
type Check = (path: string) => Promise<string>;

async function examine(part: string, path: string, remedy: string, check: Check): Promise<Finding> {
  try {
    return { part, detail: `${await check(path)}, at ${path}` };
  } catch (error) {
    return { part, detail: `${path} does not work: ${reasonOf(error)}`, remedy };
  }
}
