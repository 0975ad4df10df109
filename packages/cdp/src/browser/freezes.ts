import { TIMED_OUT, ignore, within } from '@wheelhouse/base';
import type { OpenDialog } from './dialogs.ts';
import type { Tab } from './tab.ts';

/** A tab that is silent for this long, while another has a dialog open, is taken to share its process. */
const SILENCE_MS = 300;

interface OpenTabs {
  readonly active: Tab;
  readonly everyTab: readonly Tab[];
}

/**
 * A dialog stops its whole process, with any popup or frame of another tab that runs there. Chrome does not say which
 * those are, so the active tab is asked, and if it is silent it shows the dialog as its own.
 */
export class Freezes {
  #probe: { tab: Tab; dialog: OpenDialog | undefined; place: string } | undefined;

  constructor(
    private readonly tabs: OpenTabs,
    private readonly onChange: () => void,
  ) {}

  /** Call after every change. */
  follow(): void {
    const { active: tab, everyTab } = this.tabs;
    const askers = everyTab.filter((other) => other !== tab && other.dialogs.pages);
    const relative = askers.findLast((other) => other === tab.opener || other.opener === tab);
    // A tab that waits for a site is silent anyway.
    const asker = relative ?? (tab.loads.pendingUrl && !tab.dialogs.foreign ? undefined : askers.at(-1));
    const dialog = tab.dialogs.pages ? undefined : asker?.dialogs.pages;
    const place = dialog ? `${asker?.privateTo} ${tab.frames.documents.map(({ serial }) => serial).join()}` : '';
    const last = this.#probe;
    if (last?.tab === tab && last.dialog === dialog && last.place === place) return;
    this.#probe = { tab, dialog, place };
    if (last) last.tab.dialogs.foreign = undefined;
    if (asker && dialog) void this.#ask(tab, asker, dialog);
  }

  async #ask(tab: Tab, asker: Tab, dialog: OpenDialog): Promise<void> {
    const probe = this.#probe;
    const sessions = new Set([tab.session, ...tab.frames.documents.map(({ session }) => session)]);
    const answered = Promise.allSettled(
      Array.from(sessions, (session) => session.send('Runtime.evaluate', { expression: '0' })),
    );
    if ((await within(answered, SILENCE_MS)) !== TIMED_OUT || probe !== this.#probe) return;
    // Nobody may see what a hidden tab asks.
    if (asker.privateTo) return void dialog.answer(false).catch(ignore);
    tab.dialogs.foreign = { ...dialog, shown: { ...dialog.shown, Tab: asker.number } };
    this.onChange();
    // It may only have been busy.
    const isFree = (await answered).every(({ status }) => status === 'fulfilled');
    if (!isFree || probe !== this.#probe) return;
    tab.dialogs.foreign = undefined;
    this.onChange();
  }
}
