import {
  BaseRemoteBrowserProvider,
  WheelhouseError,
  messageOf,
  parseInput,
  type HostOptions,
  type IRemoteBrowserDriverSession,
  type RemoteBrowserProviderContext,
  type StoredProfile,
} from '@wheelhouse/base';
import { findChrome } from '@wheelhouse/setup';
import { z } from 'zod';
import { within } from '../browser/waiting.ts';
import { harnessSettingsSchema } from '../harnesses/settings.ts';
import { NetworkPolicy } from '../network/network-policy.ts';
import { CookieFile } from '../profiles/cookie-file.ts';
import type { HeldProfile } from '../profiles/profile-store.ts';
import type { CdpSession } from '../session/cdp-session.ts';
import { LocalChrome } from './local-chrome.ts';

const SAVE_DEADLINE_MS = 10_000;

const configurationSchema = harnessSettingsSchema.extend({
  ExecutablePath: z.string().min(1).optional(),
  Headed: z.boolean().optional(),
});

const profileStore = async (options: HostOptions) =>
  new (await import('../profiles/profile-store.ts')).ProfileStore(options);

/** One Chrome process on this machine for each session. */
export class SelfHostRemoteBrowser extends BaseRemoteBrowserProvider {
  #chrome: Promise<LocalChrome> | undefined;
  #session: Promise<CdpSession> | undefined;
  #profile: HeldProfile | undefined;

  override async Prepare(configuration: Record<string, unknown>): Promise<void> {
    await (this.#session ??= this.#launch(configuration));
  }

  async Connect(context: RemoteBrowserProviderContext): Promise<IRemoteBrowserDriverSession> {
    const { Options, Configuration } = context;
    const policy = new NetworkPolicy(Options);
    if (Options.Profile) {
      const onLost = () => context.Report({ Type: 'lost', Reason: 'Another process has taken over its profile.' });
      this.#profile = await (await profileStore(Options)).hold(Options.Profile, onLost);
    }
    let session = await (this.#session ??= this.#launch(Configuration));
    if (session.isLost && !this.#profile) {
      // A spare can die while it waits.
      await this.Disconnect();
      session = await (this.#session = this.#launch(Configuration));
    }
    await session.claim(context, policy);
    return session;
  }

  async Disconnect(): Promise<void> {
    // A failure to launch has already been reported to whoever asked for it.
    const chrome = await this.#chrome?.catch(() => undefined);
    try {
      if (chrome && this.#profile) await within(this.#saveProfile(chrome), SAVE_DEADLINE_MS);
    } finally {
      await chrome?.close();
      (await this.#session?.catch(() => undefined))?.releaseFiles();
      await this.#profile?.release();
    }
  }

  override async ListProfiles(options: HostOptions): Promise<StoredProfile[]> {
    return (await profileStore(options)).list();
  }

  override async DeleteProfile(name: string, options: HostOptions): Promise<void> {
    await (await profileStore(options)).delete(name);
  }

  async #saveProfile(chrome: LocalChrome): Promise<void> {
    const session = await this.#session?.catch(() => undefined);
    // Chrome writes out its storage as it exits, and may do so before it answers.
    if (session?.isLost === false) session.connection.send('Browser.close').catch(() => undefined);
    await chrome.exited;
  }

  async #launch(configuration: Record<string, unknown>): Promise<CdpSession> {
    const { ExecutablePath, Headed = false } = parseInput(
      configurationSchema,
      configuration,
      'Configuration for Self-Hosted Chrome',
    );
    const executable = findChrome(ExecutablePath);
    if (!executable) {
      throw new WheelhouseError(
        'unavailable',
        'Chrome was not found. Run `npx wheelhouse setup`, or set WHEELHOUSE_CHROME to its path.',
      );
    }
    const chrome = await (this.#chrome = LocalChrome.launch({
      executable,
      headed: Headed,
      userDataDir: this.#profile?.userDataDir,
    }));
    try {
      // Loaded while Chrome starts.
      const [{ CdpSession }, { PipeTransport }] = await Promise.all([
        import('../session/cdp-session.ts'),
        import('../browser/connection.ts'),
      ]);
      const lost = chrome.exited.then(() => 'Chrome exited unexpectedly.');
      return await CdpSession.attach({
        transport: new PipeTransport(...chrome.pipes),
        lost,
        scratchDir: chrome.scratchDir,
        proxy: chrome.proxy,
        cookieStore: this.#profile && new CookieFile(this.#profile.cookiesFile),
      });
    } catch (error) {
      await chrome.close();
      const detail = chrome.diagnostics || messageOf(error);
      throw new WheelhouseError(
        'unavailable',
        `Chrome did not start. Run \`npx wheelhouse doctor\`. It said: ${detail}`,
        { cause: error },
      );
    }
  }
}
