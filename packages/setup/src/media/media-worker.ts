import { chmod, cp, mkdir, rename, symlink, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { availableParallelism, freemem, release } from 'node:os';
import { dirname, join } from 'node:path';
import { MACHINE, cachePath } from '../cache.ts';
import { installOnce } from '../install-once.ts';
import { SetupError, printProgress, reasonOf, type Progress } from '../progress.ts';
import { ensureAptPackages, hasCommand } from '../system/packages.ts';
import { run } from '../system/run.ts';
import { MEDIASOUP_VERSION, ensureMediaPackages } from './media-packages.ts';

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
export async function checkWorker(program: string): Promise<void> {
  await run(program, [], { expectedCode: 41, timeoutMs: 30_000 });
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
