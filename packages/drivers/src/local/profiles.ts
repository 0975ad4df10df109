import { existsSync } from 'node:fs';
import { mkdir, readFile, readdir, rename, rm, writeFile } from 'node:fs/promises';

import { join, resolve } from 'node:path';
import { WheelhouseError, parseInput, profileNameSchema, type HostOptions, type StoredProfile } from '@wheelhouse/base';
import type { CookieStore, Cookies } from '@wheelhouse/cdp';
import envPaths from 'env-paths';
import { check, lock } from 'proper-lockfile';
import { z } from 'zod';
import { hasExited, notePid, notedPid } from '../scratch.ts';

const PROFILE_VERSION = 1;

const manifestSchema = z.object({
  Format: z.literal('wheelhouse-profile'),
  Version: z.literal(PROFILE_VERSION, `this release reads version ${PROFILE_VERSION}; upgrade Wheelhouse`),
});

export interface HeldProfile {
  /** Chrome's own folder. */
  userDataDir: string;
  cookies: CookieStore;
  release(): Promise<void>;
}

/** Named profiles, each a folder that only this user can read, and that one session uses at a time. */
export class ProfileStore {
  readonly #root: string;

  constructor({ ProfilesDir }: HostOptions) {
    this.#root = resolve(
      ProfilesDir ?? join(process.env.WHEELHOUSE_DATA_DIR || envPaths('wheelhouse', { suffix: '' }).data, 'profiles'),
    );
  }

  async list(): Promise<StoredProfile[]> {
    const names = existsSync(this.#root) ? await readdir(this.#root) : [];
    const profiles = names.filter((name) => existsSync(join(this.#root, name, 'profile.json'))).sort();
    return Promise.all(
      profiles.map(async (Name) => ({ Name, InUse: await check(join(this.#root, Name), this.#lockOf(Name)) })),
    );
  }

  /** Makes the profile if it is new. `onLost` is called if another process takes it over. */
  async hold(written: string, onLost: () => void): Promise<HeldProfile> {
    const name = parseInput(profileNameSchema, written, 'Profile');
    const folder = join(this.#root, name);
    const release = await this.#lock(name, onLost);
    try {
      const manifest = join(folder, 'profile.json');
      await mkdir(join(folder, 'chrome'), { recursive: true, mode: 0o700 });
      if (existsSync(manifest))
        parseInput(manifestSchema, JSON.parse(await readFile(manifest, 'utf8')), `profile "${name}"`);
      else await writeFile(manifest, JSON.stringify({ Format: 'wheelhouse-profile', Version: PROFILE_VERSION }));
      // Chrome's own lock names a machine, and after a crash would keep the profile from any other.
      await rm(join(folder, 'chrome', 'SingletonLock'), { force: true });
      return { userDataDir: join(folder, 'chrome'), cookies: new CookieFile(join(folder, 'cookies.json')), release };
    } catch (error) {
      await release();
      throw error;
    }
  }

  async delete(written: string): Promise<void> {
    const name = parseInput(profileNameSchema, written, 'Profile');
    if (!existsSync(join(this.#root, name))) throw new WheelhouseError('not-found', `There is no profile "${name}".`);
    const release = await this.#lock(name, () => undefined);
    await rm(join(this.#root, name), { recursive: true }).finally(release);
  }

  #lockOf(name: string) {
    return { lockfilePath: join(this.#root, '.locks', name), realpath: false };
  }

  async #lock(name: string, onCompromised: () => void): Promise<() => Promise<void>> {
    const options = this.#lockOf(name);
    const ownerFile = join(this.#root, '.locks', `.${name}`);
    await mkdir(join(this.#root, '.locks'), { recursive: true, mode: 0o700 });
    // A lock goes stale within seconds, but a server that restarts after a crash need not wait even for that.
    const owner = await notedPid(ownerFile);
    if (owner && hasExited(owner)) {
      await rm(ownerFile).then(
        () => rm(options.lockfilePath, { recursive: true, force: true }),
        () => undefined,
      );
    }
    const unlock = await lock(join(this.#root, name), { ...options, onCompromised }).catch(
      (error: NodeJS.ErrnoException) => {
        if (error.code !== 'ELOCKED') throw error;
        throw new WheelhouseError(
          'refused',
          `The profile "${name}" is in use. End its session first, or choose another.`,
        );
      },
    );
    const forgetOwner = notePid(ownerFile, process.pid);
    return async () => {
      await forgetOwner();

      // It fails only if the lock was lost, which has been reported.
      await unlock().catch(() => undefined);
    };
  }
}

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
