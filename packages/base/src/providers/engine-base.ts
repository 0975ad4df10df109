import { builtInProviders } from './built-in-providers.ts';
import { toProviderRow, type ProviderDefinition, type RemoteBrowserProvider } from './provider-row.ts';

export type ProviderSource = () => Promise<readonly ProviderDefinition[]>;

const sameName = (a: string, b: string) => a.trim().toLowerCase() === b.trim().toLowerCase();

/** The cache of provider rows: the built-in ones, then those of its source. */
export class RemoteBrowserEngineBase {
  static readonly Instance = new RemoteBrowserEngineBase();

  #source: ProviderSource = () => Promise.resolve([]);
  #providers: readonly RemoteBrowserProvider[] | undefined;
  #loading: Promise<void> | undefined;

  get Loaded(): boolean {
    return this.#providers !== undefined;
  }

  get Providers(): readonly RemoteBrowserProvider[] {
    return this.#providers ?? [];
  }

  /** The next `Config` reads this source. */
  SetProviderSource(source: ProviderSource): void {
    this.#source = source;
    this.#loading = undefined;
  }

  /** Loads the rows once; `forceRefresh` loads them again. A failed load keeps the earlier rows. */
  async Config(forceRefresh = false, _contextUser?: unknown): Promise<void> {
    if (forceRefresh) this.#loading = undefined;
    try {
      await (this.#loading ??= this.#load());
    } catch (error) {
      this.#loading = undefined;
      throw error;
    }
  }

  ProviderByName(name: string): RemoteBrowserProvider | undefined {
    return this.Providers.find((provider) => sameName(provider.Name, name));
  }

  ProviderByDriverClass(driverClass: string): RemoteBrowserProvider | undefined {
    const matches = this.Providers.filter((provider) => sameName(provider.DriverClass, driverClass));
    return matches.find((provider) => provider.Status === 'Active') ?? matches[0];
  }

  async #load(): Promise<void> {
    const rows: RemoteBrowserProvider[] = [];
    for (const definition of [...builtInProviders, ...(await this.#source())]) {
      const index = rows.findIndex((row) => sameName(row.Name, definition.Name));
      rows[index < 0 ? rows.length : index] = toProviderRow(definition, rows[index]);
    }
    this.#providers = rows;
  }
}
