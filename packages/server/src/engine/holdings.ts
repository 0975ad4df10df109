import { readObject, type BaseRemoteBrowserProvider, type RemoteBrowserEngineBase } from '@wheelhouse/base';
import { createDriver, resolveActiveProvider } from './start-params.ts';

/** One session's browser, as another process would need to know it. */
export interface Holding {
  SessionID: string;
  ProviderName: string;
  /** Absent for a browser that dies with its process. */
  Receipt?: string;
}

export function holdingOf({ Context, Receipt }: BaseRemoteBrowserProvider): Holding | undefined {
  return Context && { SessionID: Context.SessionID, ProviderName: Context.ProviderName, Receipt };
}

/** With this process's own key for the provider. */
export async function releaseAbandoned(
  base: RemoteBrowserEngineBase,
  { ProviderName, Receipt }: Holding,
): Promise<void> {
  if (Receipt === undefined) return;
  await base.Config();
  const provider = resolveActiveProvider(base, { ProviderName });
  await createDriver(provider).ReleaseAbandoned?.(Receipt, readObject(provider.Configuration, 'Configuration'));
}
