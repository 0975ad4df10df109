import type { ServerSettings } from '@wheelhouse/server';
import { diagnose } from '@wheelhouse/setup';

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
