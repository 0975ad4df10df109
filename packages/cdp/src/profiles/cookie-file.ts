import { existsSync } from 'node:fs';
import { readFile, rename, writeFile } from 'node:fs/promises';
import { z } from 'zod';
import type { Cookies } from '../browser/cookie-copy.ts';

const cookiesSchema = z.array(z.looseObject({ name: z.string(), value: z.string(), domain: z.string() }));

/** A profile's cookies. Chrome saves its own only every half minute, and never those without an expiry. */
export class CookieFile {
  #saved = '';

  constructor(private readonly path: string) {}

  async read(): Promise<Cookies | undefined> {
    if (!existsSync(this.path)) return undefined;
    return cookiesSchema.parse(JSON.parse(await readFile(this.path, 'utf8'))) as unknown[] as Cookies;
  }

  /** The file is whole at every moment. */
  async write(cookies: Cookies): Promise<void> {
    const text = JSON.stringify(cookies);
    if (text === this.#saved) return;
    await writeFile(`${this.path}.new`, text, { mode: 0o600, flush: true });
    await rename(`${this.path}.new`, this.path);
    this.#saved = text;
  }
}
