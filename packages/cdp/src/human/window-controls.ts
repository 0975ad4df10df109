import { WheelhouseError, ignore, requireFeature, type HumanInputOf, type Turn, type Viewport } from '@wheelhouse/base';
import type { Protocol } from 'puppeteer-core';
import { afterHandover } from '../browser/connection.ts';
import type { Tab } from '../browser/tab.ts';
import { MAX_TABS } from '../browser/tabs.ts';
import type { Browser } from '../context/browser.ts';
import { parseWebAddress } from '../network/hosts.ts';
import { quote, shortUrl } from '../perception/wording.ts';
import type { Steps } from './human-turn.ts';

type Entry = Protocol.Page.NavigationEntry | undefined;

/** The pages before and after a tab's own. The blank one that it began with does not count. */
export async function historyAround({ session }: Tab): Promise<{ back: Entry; forward: Entry }> {
  const { currentIndex, entries } = await afterHandover(() => session.send('Page.getNavigationHistory'));
  const back = entries[currentIndex - 1];
  const isFirstBlank = currentIndex === 1 && back?.url === 'about:blank';
  return { back: isFirstBlank ? undefined : back, forward: entries[currentIndex + 1] };
}

/** A person's address bar, buttons and tabs, under the same rules as the agent's. */
export class WindowControls {
  /** The size that the agent left, while the person has another. */
  #agentsViewport: Viewport | undefined;

  constructor(
    private readonly browser: Browser,
    private readonly turn: Turn,
    private readonly steps: Steps,
  ) {}

  /** Throws at once if it is refused. Otherwise returns what carries it out, which never waits for a site. */
  plan(
    input: HumanInputOf<'navigate' | 'back' | 'forward' | 'reload' | 'stop' | 'new-tab' | 'switch-tab' | 'close-tab'>,
  ): () => unknown {
    const { tabs, context } = this.browser;
    switch (input.Kind) {
      case 'navigate': {
        const url = this.#permitted(input.Url);
        return () => this.#navigate(url);
      }
      case 'back':
      case 'forward':
        return () => this.#traverse(input.Kind);
      case 'reload':
        return () => {
          const { session } = this.#leave(tabs.active.url, 'Reloaded the page');
          afterHandover(() => session.send('Page.reload')).catch(ignore);
        };
      case 'stop':
        return () => tabs.active.session.send('Page.stopLoading');
      case 'new-tab': {
        requireFeature(context.Features, 'MultiTab', context.ProviderName);
        if (tabs.all.length >= MAX_TABS) throw new WheelhouseError('too-many', `${MAX_TABS} tabs are open. Close one.`);
        const url = input.Url === undefined ? undefined : this.#permitted(input.Url);
        return async () => {
          this.steps.add('Opened a new tab');
          await tabs.open();
          if (url) this.#navigate(url);
        };
      }
      default: {
        const tab = tabs.all.find(({ number }) => number === input.Tab);
        if (!tab) throw new WheelhouseError('refused', `There is no tab ${input.Tab}. The session's Tabs lists them.`);
        return () => this.#manage(tab, input.Kind);
      }
    }
  }

  /** Without a size, gives back the agent's. */
  async fit(wanted?: Viewport): Promise<void> {
    const { tabs } = this.browser;
    const Viewport = wanted ?? this.#agentsViewport;
    if (!Viewport) return;
    this.#agentsViewport = wanted && (this.#agentsViewport ?? tabs.viewport);
    const resized = tabs.resize(Viewport);
    this.browser.report({ Type: 'viewport', Viewport });
    await resized;
  }

  #permitted(written: string): URL {
    const url = parseWebAddress(written);
    const refusal = this.browser.policy.refusePage(url);
    if (!refusal) return url;
    this.browser.onBlocked(url.hostname, refusal);
    throw new WheelhouseError('refused', `${shortUrl(url.href)} is blocked. ${refusal}`);
  }

  #navigate({ href }: URL): void {
    const withoutCredentials = Object.assign(new URL(href), { username: '', password: '' }).href;
    const { session } = this.#leave(href, `Opened ${shortUrl(withoutCredentials)}`);
    session.send('Page.navigate', { url: href }).catch(ignore);
  }

  async #traverse(way: 'back' | 'forward'): Promise<void> {
    const entry = (await historyAround(this.browser.tabs.active))[way];
    if (!entry) return;
    const { session } = this.#leave(entry.url, `Went ${way}`);
    session.send('Page.navigateToHistoryEntry', { entryId: entry.id }).catch(ignore);
  }

  #leave(href: string, summary: string): Tab {
    this.turn.Signal.throwIfAborted();
    this.browser.gate.purpose = href.replace(/#.*/s, '');
    this.steps.add(summary);
    return this.browser.tabs.active;
  }

  #manage(tab: Tab, Kind: 'switch-tab' | 'close-tab'): Promise<void> | undefined {
    const { tabs } = this.browser;
    if (tab.closed || (Kind === 'switch-tab' && tab === tabs.active)) return undefined;
    this.steps.add(`${Kind === 'close-tab' ? 'Closed' : 'Switched to'} tab ${tab.number} ${quote(tab.title, 80)}`);
    if (Kind === 'close-tab') return tabs.close(tab);
    tabs.activate(tab);
    return undefined;
  }
}
