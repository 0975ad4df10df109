import { WheelhouseError } from '@wheelhouse/base';
import type { ServerSettings } from '@wheelhouse/server';
import { SetupError, ensureChrome, ensureMediaPackages, ensureMediaWorker } from '@wheelhouse/setup';

function explain(error: unknown): never {
  throw error instanceof SetupError ? new WheelhouseError('unavailable', error.message, { cause: error }) : error;
}

/** Chrome is the one part that nothing works without. */
export async function setupChrome(settings: Pick<ServerSettings, 'Chrome'>): Promise<{ chrome: string }> {
  return { chrome: await ensureChrome(settings.Chrome).catch(explain) };
}

/** Installs whatever is missing, with progress on standard error. With nothing missing it only looks at three paths. */
export async function setup(settings: Pick<ServerSettings, 'Chrome'>): Promise<{ chrome: string }> {
  const found = await setupChrome(settings);
  await ensureMediaPackages().catch(explain);
  await ensureMediaWorker().catch(explain);
  return found;
}
