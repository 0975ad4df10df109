import { ignore } from '@wheelhouse/base';
import type { Changes } from '../browser/tab.ts';

/** What is being saved, printed or opened, which a reply waits for. */
export class Work {
  #count = 0;

  constructor(private readonly changes: Changes) {}

  get isIdle(): boolean {
    return this.#count === 0;
  }

  /** A job fails when its document has gone, and then nobody needs its result. */
  add(job: Promise<unknown>): void {
    this.#count++;
    void job.catch(ignore).then(() => {
      this.#count--;
      this.changes.announce();
    });
  }
}
