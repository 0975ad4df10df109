import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { MACHINE, cachePath } from '../cache.ts';
import { installOnce } from '../install-once.ts';
import { SetupError, printProgress, reasonOf, type Progress } from '../progress.ts';
import { run } from '../system/run.ts';

/** The headers in worker-build/ are written for this release. */
export const MEDIASOUP_VERSION = '3.32.2';
export const NODE_AV_VERSION = '6.1.1';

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
        `The video packages could not be installed: ${reasonOf(error)}\nMend that, then run:\n  npx wheelhouse setup`,
        { cause: error },
      );
    }
    return scratch;
  });
  return folder;
}

/** Loads the encoder's native module, in a process of its own. */
export async function checkEncoder(folder: string): Promise<void> {
  const script = `try { require('node-av/lib') } catch (error) { console.error(error.message); process.exit(1) }`;
  await run(process.execPath, ['--eval', script], { cwd: folder, timeoutMs: 60_000 });
}
