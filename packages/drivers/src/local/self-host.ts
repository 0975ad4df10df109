import { spawn, type ChildProcess } from 'node:child_process';
import type { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import {
  BaseRemoteBrowserProvider,
  DEFAULT_PROVIDER_NAME,
  WheelhouseError,
  ignore,
  messageOf,
  within,
  type BrowserOptions,
  type HostOptions,
  type IRemoteBrowserDriverSession,
  type RemoteBrowserProviderContext,
  type StoredProfile,
} from '@wheelhouse/base';
import { LoopbackProxy, NetworkPolicy, languagesOf, ownIdentity, type BrowserIdentity } from '@wheelhouse/cdp';
import type { CdpSession } from '@wheelhouse/cdp/session';
import { chromeProduct, commandLine, findChrome } from '@wheelhouse/setup';
import { z } from 'zod';
import { parseConfiguration, stagehandHarness } from '../harnesses/stagehand.ts';
import { makeScratchDir, noteWriter, removeScratchDir, writerExited } from '../scratch.ts';
import { readCertificates } from './certificates.ts';
import { chromeFlags, prepareProfile, type Presentation } from './chrome-settings.ts';
import type { HeldProfile } from './profiles.ts';

/** Kept out of Chrome's environment, so that a page that escapes its sandbox finds none of the server's keys. */
const SECRET_VARIABLE = /KEY|TOKEN|SECRET|PASSWORD|CREDENTIAL|_PROXY$|^WHEELHOUSE_/i;

/** Owns one Chrome process, its proxy and its temporary folder. Started over a pipe, it exits when we do. */
class LocalChrome {
  readonly exited: Promise<unknown>;
  /** The end of what Chrome has complained of. */
  stderr = '';
  readonly #notes: (() => Promise<void>)[];
  #closed: Promise<void> | undefined;

  private constructor(
    readonly child: ChildProcess,
    readonly proxy: LoopbackProxy,
    readonly scratchDir: string,
    profileDir: string,
  ) {
    const { pid } = child;
    this.#notes = pid ? [noteWriter(scratchDir, pid), noteWriter(profileDir, pid)] : [];

    child.stderr?.on('data', (chunk: Buffer) => (this.stderr = (this.stderr + chunk.toString()).slice(-1500)));
    this.exited = once(child, 'exit').catch((error: unknown) => (this.stderr += messageOf(error)));
  }

  /** `userDataDir` is a named profile's folder. Default: a temporary one. */
  static async launch(
    executable: string,
    presentation: Presentation,
    authorities: X509Certificate[],
    userDataDir?: string,
  ): Promise<LocalChrome> {
    const scratchDir = makeScratchDir();
    const profileDir = userDataDir ?? join(scratchDir, 'profile');
    await writerExited(profileDir);
    await prepareProfile(profileDir, authorities);
    const proxy = new LoopbackProxy();
    const ports = { plainHttp: await proxy.listen({ forPlainHttp: true }), other: await proxy.listen() };
    const variables = Object.entries(process.env).filter(([name]) => !SECRET_VARIABLE.test(name));
    const child = spawn(executable, chromeFlags(profileDir, join(scratchDir, 'cache'), ports, presentation), {
      stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'],
      env: { ...Object.fromEntries(variables), TMPDIR: scratchDir },
      // A process group of its own, which can be ended whole and does not get the terminal's Ctrl+C.
      detached: true,
    });
    return new LocalChrome(child, proxy, scratchDir, profileDir);
  }

  close(): Promise<void> {
    return (this.#closed ??= this.#close());
  }

  async #close(): Promise<void> {
    try {
      // A named profile has been saved by now, and any other is about to be deleted.
      if (this.child.pid) process.kill(-this.child.pid, 'SIGKILL');
    } catch {
      // It has exited already.
    }
    await Promise.all([this.exited, this.proxy.close()]);
    for (const stream of this.child.stdio) stream?.destroy();
    await Promise.all(this.#notes.map((remove) => remove()));
    await removeScratchDir(this.scratchDir);
  }
}

const SAVE_TIMEOUT_MS = 10_000;

const settings = { ExecutablePath: z.string().min(1).optional(), Headed: z.boolean().optional() };

const profileStore = async (options: HostOptions) => new (await import('./profiles.ts')).ProfileStore(options);

async function upstreamOf({ Options, Secrets }: RemoteBrowserProviderContext) {
  const setting = Options.Proxy ?? Options.DefaultProxy;
  if (!setting) return undefined;
  const { UpstreamProxy } = await import('@wheelhouse/cdp/upstream-proxy');
  const authorities = (await readCertificates(Options.TrustedCertificates)).map((one) => one.toString());
  const upstream = new UpstreamProxy(setting, Options, authorities);
  upstream.protect(Secrets);
  await upstream.locate();
  return upstream;
}

/** One Chrome process on this machine for each session. */
export class SelfHostRemoteBrowser extends BaseRemoteBrowserProvider {
  #chrome: Promise<LocalChrome> | undefined;
  #session: Promise<CdpSession> | undefined;
  #profile: HeldProfile | undefined;

  override async Prepare(configuration: Record<string, unknown>, options: BrowserOptions = {}): Promise<void> {
    await (this.#session ??= this.#launch(configuration, options));
  }

  async Connect(context: RemoteBrowserProviderContext): Promise<IRemoteBrowserDriverSession> {
    const { Options, Configuration } = context;
    const policy = new NetworkPolicy(Options);
    const upstream = await upstreamOf(context);
    if (Options.Profile) {
      const onLost = () => context.Report({ Type: 'lost', Reason: 'Another process has taken over its profile.' });
      this.#profile = await (await profileStore(Options)).hold(Options.Profile, onLost);
    }
    let session = await (this.#session ??= this.#launch(Configuration, Options));
    if (session.isLost && !this.#profile) {
      // A spare can die while it waits.
      await this.Disconnect();
      session = await (this.#session = this.#launch(Configuration, Options));
    }
    const chrome = await this.#chrome;
    if (chrome) chrome.proxy.upstream = upstream;
    await session.claim(context, policy);
    return session;
  }

  async Disconnect(): Promise<void> {
    // A failure to launch has already been reported to whoever asked for it.
    const chrome = await this.#chrome?.catch(ignore);
    try {
      if (chrome && this.#profile) await within(this.#saveProfile(chrome), SAVE_TIMEOUT_MS);
    } finally {
      await chrome?.close();
      const session = await this.#session?.catch(ignore);
      // A launch that was under way may have started one since.
      await (await this.#chrome?.catch(ignore))?.close();
      session?.releaseFiles();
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
    const session = await this.#session?.catch(ignore);
    // Chrome writes out its storage as it exits, and may do so before it answers.
    if (session?.isLost === false) session.connection.send('Browser.close').catch(ignore);
    await chrome.exited;
  }

  async #launch(configuration: Record<string, unknown>, options: BrowserOptions): Promise<CdpSession> {
    const { ExecutablePath, Headed = false } = parseConfiguration(settings, configuration, DEFAULT_PROVIDER_NAME);
    const executable = findChrome(ExecutablePath);
    if (!executable) {
      throw new WheelhouseError(
        'unavailable',
        `Chrome was not found. Run \`${commandLine('setup')}\`, or set WHEELHOUSE_CHROME to its path.`,
      );
    }
    const start = async (product: string) => {
      const identity = ownIdentity(product);
      const { UserAgent: userAgent = identity?.userAgent, Locale, TrustedCertificates } = options;
      const presentation = { headed: Headed, userAgent, languages: Locale && languagesOf(Locale) };
      const authorities = await readCertificates(TrustedCertificates);
      const chrome = await (this.#chrome = LocalChrome.launch(
        executable,
        presentation,
        authorities,
        this.#profile?.userDataDir,
      ));
      return this.#attach(chrome, identity);
    };
    // Only a headless Chrome needs to be told its own name.
    if (Headed || options.UserAgent) return start('');
    const remembered = await chromeProduct(executable);
    const session = await start(remembered);
    const { product } = await session.connection.send('Browser.getVersion');
    if (remembered.includes(product.replace(/.*\//, ''))) return session;
    // Chrome has been updated since it was last asked.
    const current = await chromeProduct(executable, { fresh: true });
    if (current === remembered) return session;
    await session.Close();
    await (await this.#chrome)?.close();
    return start(current);
  }

  async #attach(chrome: LocalChrome, identity: BrowserIdentity | undefined): Promise<CdpSession> {
    try {
      // Loaded while Chrome starts.
      const [{ CdpSession }, { PipeTransport }] = await Promise.all([
        import('@wheelhouse/cdp/session'),
        import('puppeteer-core/internal/node/PipeTransport.js'),
      ]);
      const lost = chrome.exited.then(() => 'Chrome exited unexpectedly.');
      return await CdpSession.attach({
        transport: new PipeTransport(chrome.child.stdio[3] as Writable, chrome.child.stdio[4] as Readable),
        lost,
        scratchDir: chrome.scratchDir,
        proxy: chrome.proxy,
        identity,
        cookieStore: this.#profile?.cookies,
        harness: stagehandHarness,
      });
    } catch (error) {
      await chrome.close();
      const detail = chrome.stderr.trim() || messageOf(error);
      throw new WheelhouseError(
        'unavailable',
        `Chrome did not start. Run \`${commandLine('doctor')}\`. It said: ${detail}`,
        { cause: error },
      );
    }
  }
}
