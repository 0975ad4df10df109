import { chmod, cp, mkdir, rename, symlink, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { availableParallelism, freemem, release } from 'node:os';
import { dirname, join } from 'node:path';
import {
  MACHINE,
  SetupError,
  cachePath,
  commandLine,
  ensureAptPackages,
  hasCommand,
  installOnce,
  printProgress,
  reasonOf,
  run,
  type Progress,
} from './system.ts';

/** The headers in worker-build/ are written for this release. */
const MEDIASOUP_VERSION = '3.32.2';
const NODE_AV_VERSION = '6.1.1';

export const mediaPackagesFolder = (): string => cachePath(`media-${MEDIASOUP_VERSION}-${NODE_AV_VERSION}-${MACHINE}`);

/**
 * Gives the folder from which `mediasoup` and `node-av` resolve. They are not dependencies, because their install
 * scripts need GitHub, and where it cannot be reached they would fail the whole of `npm install`.
 */
export async function ensureMediaPackages(progress: Progress = printProgress): Promise<string> {
  const folder = mediaPackagesFolder();
  await installOnce(folder, progress, async (scratch) => {
    if (process.platform !== 'linux' && process.platform !== 'darwin') {
      throw new SetupError('Screen share needs Linux or macOS. On Windows, run Wheelhouse in WSL.');
    }
    progress(`Installing mediasoup ${MEDIASOUP_VERSION} and the video encoder with npm...`);
    const dependencies = {
      mediasoup: MEDIASOUP_VERSION,
      'node-av': NODE_AV_VERSION,
      [`@seydx/node-av-${MACHINE}`]: NODE_AV_VERSION,
    };
    await writeFile(join(scratch, 'package.json'), JSON.stringify({ private: true, dependencies }));
    // mediasoup declares Node 22, and runs on 20.
    const flags = ['--ignore-scripts', '--omit=optional', '--no-engine-strict', '--no-global', '--no-audit'];
    try {
      await run('npm', ['install', `--prefix=${scratch}`, '--loglevel=error', ...flags], { cwd: scratch });
      await checkEncoder(scratch);
    } catch (error) {
      throw new SetupError(
        `The video packages could not be installed: ${reasonOf(error)}\nMend that, then run:\n  ${commandLine('setup')}`,
        { cause: error },
      );
    }
    return scratch;
  });
  return folder;
}

/** Loads the encoder's native module, in a process of its own. */
export async function checkEncoder(folder: string): Promise<string> {
  const script = `try { require('node-av/lib') } catch (error) { console.error(error.message); process.exit(1) }`;
  await run(process.execPath, ['--eval', script], { cwd: folder, timeoutMs: 60_000 });
  return `node-av ${NODE_AV_VERSION}`;
}

const PROGRAM = 'mediasoup-worker';
const RELEASES = 'https://github.com/versatica/mediasoup/releases/download';
const BUILD_PACKAGES = [
  'g++',
  'make',
  'libuv1-dev',
  'libssl-dev',
  'libsrtp2-dev',
  'libflatbuffers-dev',
  'flatbuffers-compiler',
];
const BYTES_PER_COMPILER = 2 ** 30;

const workerFolder = () => cachePath(`${PROGRAM}-${MEDIASOUP_VERSION}-${MACHINE}`);
export const mediaWorkerPath = (): string => process.env.MEDIASOUP_WORKER_BIN || join(workerFolder(), PROGRAM);

/** Gives the path of mediasoup's worker: the official build if that can be had and runs here, else one made here. */
export async function ensureMediaWorker(progress: Progress = printProgress): Promise<string> {
  if (process.env.MEDIASOUP_WORKER_BIN) return mediaWorkerPath();
  await installOnce(workerFolder(), progress, async (scratch) => {
    const kept = join(scratch, 'kept');
    await mkdir(kept);
    const keep = async (program: string) => {
      await checkWorker(program);
      await rename(program, join(kept, PROGRAM));
    };
    try {
      progress("Downloading mediasoup's worker...");
      await keep(await download(scratch));
    } catch (error) {
      progress(`The official worker is not available (${reasonOf(error)}), so it will be built from source.`);
      await keep(await build(scratch, progress));
    }
    return kept;
  });
  return mediaWorkerPath();
}

/** A worker that can run here, and is not told mediasoup's version, ends with code 41. */
export async function checkWorker(program: string): Promise<string> {
  await run(program, [], { expectedCode: 41, timeoutMs: 30_000 });
  return `worker ${MEDIASOUP_VERSION}`;
}

async function download(scratch: string): Promise<string> {
  const releases = process.env.MEDIASOUP_WORKER_PREBUILT_DOWNLOAD_BASE_URL || RELEASES;
  const kernel = process.platform === 'linux' ? `-kernel${Number.parseInt(release())}` : '';
  const url = `${releases}/${MEDIASOUP_VERSION}/${PROGRAM}-${MEDIASOUP_VERSION}-${MACHINE}${kernel}.tgz`;
  const response = await fetch(url, { signal: AbortSignal.timeout(120_000) });
  const archive = new Uint8Array(await response.arrayBuffer());
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  await writeFile(join(scratch, 'worker.tgz'), archive);
  await run('tar', ['-xzf', 'worker.tgz', '--no-same-owner'], { cwd: scratch });
  await chmod(join(scratch, PROGRAM), 0o755);
  return join(scratch, PROGRAM);
}

async function build(scratch: string, progress: Progress): Promise<string> {
  const mediasoup = join(await ensureMediaPackages(progress), 'node_modules/mediasoup');
  const onApt = hasCommand('apt-get');
  if (onApt) await ensureAptPackages(BUILD_PACKAGES, progress);
  progress("Building mediasoup's worker. This takes a few minutes, once...");
  try {
    return await (onApt ? buildOnSystemLibraries(mediasoup, scratch) : buildWithOwnScript(mediasoup));
  } catch (error) {
    const remedy =
      process.platform === 'darwin'
        ? 'Run this, then try again:\n  xcode-select --install'
        : 'It needs a C++20 compiler and Python with pip. Or set MEDIASOUP_WORKER_BIN to a worker built elsewhere.';
    throw new SetupError(`mediasoup's worker could not be built: ${reasonOf(error)}\n${remedy}`, { cause: error });
  }
}

/** Needs no network. */
async function buildOnSystemLibraries(mediasoup: string, scratch: string): Promise<string> {
  // make cannot take a path with a space in it, so everything is given a short relative one.
  const recipe = dirname(createRequire(import.meta.url).resolve('#assets/worker-build/Makefile'));
  await cp(recipe, scratch, { recursive: true });
  await symlink(join(mediasoup, 'worker'), join(scratch, 'worker'));
  const jobs = Math.max(1, Math.min(availableParallelism(), Math.floor(freemem() / BYTES_PER_COMPILER)));
  await run('nice', ['make', `-j${jobs}`, 'WORKER=worker', 'OUT=out'], { cwd: scratch });
  return join(scratch, 'out', PROGRAM);
}

/** Downloads its build tools and libraries. */
async function buildWithOwnScript(mediasoup: string): Promise<string> {
  await run(process.execPath, ['npm-scripts.mjs', 'worker:build'], { cwd: mediasoup });
  return join(mediasoup, 'worker/out/Release', PROGRAM);
}
