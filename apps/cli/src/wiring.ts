import { statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, resolve } from 'node:path';
import { DEFAULT_PROVIDER_NAME, WheelhouseError, readObject, type HostOptions } from '@wheelhouse/base';
import { registerBuiltInDrivers } from '@wheelhouse/drivers';
import { RemoteBrowserEngine, type ConfigFile, type RemoteBrowserEngineOptions } from '@wheelhouse/server';
import envPaths from 'env-paths';
import { browserSettingsOf } from './options.ts';

export const dataDirOf = ({ DataDir }: ConfigFile, folder: string): string =>
  join(resolve(DataDir ?? envPaths('wheelhouse', { suffix: '' }).data), folder);

export function createEngine(
  settings: ConfigFile,
  options: Pick<RemoteBrowserEngineOptions, 'OnError'> & HostOptions,
): RemoteBrowserEngine {
  const { AllowPrivate, UploadDir, MaxSessions, Chrome, Approvals, Approvers, Providers = [] } = settings;
  const { MaxRelaunches, HolderGraceMs, HolderIdleMs, ConfirmationTimeoutMs } = settings;
  if (UploadDir && !statSync(UploadDir, { throwIfNoEntry: false })?.isDirectory()) {
    throw new WheelhouseError(
      'bad-input',
      `The upload folder ${UploadDir} is not a folder. Create it, or change --upload-dir.`,
    );
  }
  registerBuiltInDrivers();
  const own = Providers.findLast(({ Name }) => Name.toLowerCase() === DEFAULT_PROVIDER_NAME.toLowerCase());
  const Configuration = { ...readObject(own?.Configuration, 'Configuration'), ExecutablePath: Chrome };
  const withChrome = Chrome ? [{ ...own, Name: DEFAULT_PROVIDER_NAME, Configuration }] : [];
  return new RemoteBrowserEngine({
    AllowPrivate,
    UploadDir,
    MaxSessions,
    MaxRelaunches,
    HolderGraceMs,
    HolderIdleMs,
    ConfirmationTimeoutMs,
    Approvals,
    Approvers,
    ...browserSettingsOf(settings),
    DownloadsDir: dataDirOf(settings, 'downloads'),
    ProfilesDir: dataDirOf(settings, 'profiles'),
    AuditDir: dataDirOf(settings, 'audit'),
    Providers: [...Providers, ...withChrome],
    ...options,
  });
}

export const assetPath = (name: string): string => createRequire(import.meta.url).resolve(`#assets/${name}`);

export const consoleDir = (): string => dirname(assetPath('console/index.html'));

/** Resolves to the signal when the process is asked to stop. A second request ends it at once. */
export function stopRequested(): Promise<string> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
      // Not `once`: a library that finds itself the signal's only listener, as signal-exit does, ends the process.
      process.on(signal, function heard() {
        setImmediate(() => process.off(signal, heard));
        resolve(signal);
      });
    }
  });
}
