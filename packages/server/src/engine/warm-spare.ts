import { readObject, type BaseRemoteBrowserProvider, type RemoteBrowserProvider } from '@wheelhouse/base';
import { createDriver } from './start-params.ts';

/** One driver that has already done the slow part of starting a browser. */
export class WarmSpare {
  #driver: BaseRemoteBrowserProvider | undefined;
  #closed = false;

  constructor(readonly provider: RemoteBrowserProvider) {}

  /** Resolves once the spare is ready. */
  async refill(): Promise<void> {
    if (this.#closed || this.#driver) return;
    const driver = (this.#driver = createDriver(this.provider));
    try {
      await driver.Prepare(readObject(this.provider.Configuration, 'Configuration'));
    } catch (error) {
      // A driver that was claimed meanwhile reports its failure through `Connect`.
      if (this.#driver !== driver) return;
      await this.claim()?.Disconnect();
      throw error;
    }
  }

  claim(): BaseRemoteBrowserProvider | undefined {
    const driver = this.#driver;
    this.#driver = undefined;
    return driver;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.claim()?.Disconnect();
  }
}
