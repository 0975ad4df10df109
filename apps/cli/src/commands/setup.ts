import type { ServerSettings } from '@wheelhouse/server';
import { diagnose, ensureChrome, ensureMediaPackages, ensureMediaWorker } from '@wheelhouse/setup';

/** Installs whatever is missing, with progress on standard error. With nothing missing it only looks at three paths. */
export async function setup(settings: Pick<ServerSettings, 'Chrome'>): Promise<void> {
  await ensureChrome(settings.Chrome);
  await ensureMediaPackages();
  await ensureMediaWorker();
}

/** Prints what is present, what is missing and how to mend it. True if nothing needs mending. */
export async function doctor(settings: Pick<ServerSettings, 'Chrome'>): Promise<boolean> {
  const findings = await diagnose(settings.Chrome);
  console.log(`Node ${process.version} on ${process.platform} ${process.arch}\n`);
  for (const { part, detail, remedy } of findings) {
    const lines = [`${remedy ? 'FAIL' : 'ok  '}  ${part}: ${detail}`, ...(remedy ? [remedy] : [])];
    console.log(lines.join('\n').replaceAll('\n', '\n      '));
  }
  return findings.every(({ remedy }) => !remedy);
}
