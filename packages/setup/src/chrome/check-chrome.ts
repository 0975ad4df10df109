import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isRoot } from '../system/packages.ts';
import { run } from '../system/run.ts';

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
