import { setTimeout } from 'node:timers/promises';
import { ignore } from '@wheelhouse/base';
import type { Changes, Tab } from '../browser/tab.ts';
import type { Tabs } from '../browser/tabs.ts';

const HISTORY_TIMEOUT_MS = 30_000;
const RETRY_MS = 20;

/** Sees to it that a private turn leaves the agent the page as it stands, and nothing else. */
export class PrivateTurn {
  /** Whose the browser's doings are. It outlasts the turn until someone else acts, since a download may begin late. */
  participantID: string | undefined;
  /** Resolves once the turn's pages are out of the history. */
  forgotten: Promise<unknown> = Promise.resolve();
  /** While the turn lasts: each tab that was there before, with its count of navigations. */
  #before: Map<Tab, number> | undefined;

  constructor(
    private readonly tabs: Tabs,
    private readonly changes: Changes,
  ) {}

  /** The turn is over, and nobody has acted since. */
  get hasLingered(): boolean {
    return this.participantID !== undefined && !this.#before;
  }

  begin(participantID: string): void {
    this.participantID = participantID;
    this.tabs.titlesComeFromPage = true;
    this.#before = new Map(this.tabs.all.map((tab) => [tab, tab.navigations]));
    for (const tab of this.tabs.everyTab) if (tab.privateTo === participantID) tab.privateTo = undefined;
    this.changes.announce();
  }

  end(): void {
    const before = this.#before;
    this.#before = undefined;
    if (!before) return;
    const used = this.tabs.all.filter((tab) => before.get(tab) !== tab.navigations);
    this.forgotten = Promise.allSettled(used.map((tab) => this.#forgetHistory(tab)));
    // Closing them could lose a draft. The one that a popup will return to is part of the page as it stands.
    const { active } = this.tabs;
    for (const tab of used)
      if (!before.has(tab) && tab !== active && tab !== active.opener) tab.privateTo = this.participantID;
    this.changes.announce();
  }

  /** Someone has acted in public, so what follows is theirs. */
  expire(): void {
    if (!this.#before) this.participantID = undefined;
  }

  /** A page that is on its way would otherwise leave the one before it behind. */
  async #forgetHistory(tab: Tab): Promise<void> {
    const { session, loads } = tab;
    while (!session.detached) {
      await this.changes.until(() => !loads.navigating || tab.closed, HISTORY_TIMEOUT_MS);
      // Chrome refuses while it is between two pages, of which we may not have heard yet.
      const reset = tab.history().then(() => session.send('Page.resetNavigationHistory'));
      if (await reset.then(() => true, ignore)) return;
      await setTimeout(RETRY_MS);
    }
  }
}
