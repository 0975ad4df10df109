import type { ServerSettings } from '@wheelhouse/server';
import {
  chromeProduct,
  diagnose,
  diagnoseFonts,
  ensureChrome,
  ensureFonts,
  ensureMediaPackages,
  ensureMediaWorker,
} from '@wheelhouse/setup';

/** Installs whatever is missing, with progress on standard error. */
export async function setup(settings: Pick<ServerSettings, 'Chrome'>): Promise<void> {
  await chromeProduct(await ensureChrome(settings.Chrome), { fresh: true });
  await ensureFonts();
  await ensureMediaPackages();
  await ensureMediaWorker();
}

/** Prints what is present, what is missing and how to mend it. True unless more than fonts needs mending. */
export async function doctor(settings: Pick<ServerSettings, 'Chrome'>): Promise<boolean> {
  const [findings, fonts] = await Promise.all([diagnose(settings.Chrome), diagnoseFonts()]);
  console.log(`Node ${process.version} on ${process.platform} ${process.arch}\n`);
  for (const finding of [...findings, fonts]) {
    const { part, detail, remedy } = finding;
    const lines = [
      `${remedy ? (finding === fonts ? 'warn' : 'FAIL') : 'ok  '}  ${part}: ${detail}`,
      ...(remedy ? [remedy] : []),
    ];
    console.log(lines.join('\n').replaceAll('\n', '\n      '));
  }
  return findings.every(({ remedy }) => !remedy);
}
