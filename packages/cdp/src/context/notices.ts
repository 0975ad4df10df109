import type { Download, PageDialog } from '@wheelhouse/base';
import type { LoadFault } from '../browser/loads.ts';
import type { Tab } from '../browser/tab.ts';
import { MAX_TABS, type TabsListener } from '../browser/tabs.ts';
import { portOf } from '../network/hosts.ts';
import { quote, shortUrl } from '../perception/wording.ts';

type Topic = 'page' | 'request' | 'script' | 'blocked' | 'auth' | 'tab' | 'download' | 'notice';
const MAX_OF_A_TOPIC = 3;
const MAX_KEPT = 200;

interface Happening {
  topic: Topic;
  text: string;
  /** For a request: when it began. One from before the action is the page's own business. */
  startedAt?: number;
}

export function describeDialog({ Kind, Message, DefaultText }: PageDialog): string {
  if (Kind === 'beforeunload') {
    return 'The page asks whether to leave it, since changes may be lost. Answer with browser_Dialog: accept leaves.';
  }
  const suggestion = DefaultText ? ` It suggests ${quote(DefaultText, 200)}.` : '';
  return `${Kind === 'alert' ? 'An' : 'A'} ${Kind} dialog is open: ${quote(Message, 600)}.${suggestion} Answer it with browser_Dialog.`;
}

/** What the browser did beside the page's content, kept until the next reply tells of it. */
export class Happenings implements TabsListener {
  /** Why the tab shows the browser's error page. */
  loadFailure = '';
  /** The last refusal of the network policy since the last reply. */
  refusal: string | undefined;
  readonly #untold = new Map<string, Happening>();

  constructor(private readonly connectionFailure: (host: string, port: number) => string | undefined) {}

  readonly onFault = ({ url, method, isPage, startedAt, status, errorText = '' }: LoadFault): void => {
    if (isPage && status) return this.#add('page', `The site answered with an error: HTTP ${status}.`);
    const address = new URL(url);
    const reason =
      (errorText.includes('SOCKS') && this.connectionFailure(address.hostname, portOf(address))) ||
      `Chrome says ${errorText}.`;
    if (isPage) this.loadFailure = reason;
    else if (status) this.#add('request', `${method} ${shortUrl(url)} failed with HTTP ${status}.`, { startedAt });
    else if (!this.#untold.has(`blocked ${address.hostname}`))
      this.#add('request', `${method} ${shortUrl(url)} failed. ${reason}`, { startedAt });
  };

  readonly onPageError = (message: string): void =>
    this.#add('script', `The page's script threw ${quote(message.split('\n', 1)[0] ?? '', 200)}.`);

  readonly onOpened = (tab: Tab): void =>
    this.#add('tab', `The page opened tab ${tab.number}, which became the active one.`);

  readonly onClosed = (tab: Tab): void => this.#add('tab', `Tab ${tab.number} closed.`);

  readonly onRefused = (): void => this.#add('tab', `The page could not open a tab, since ${MAX_TABS} are open.`);

  /** Says whether it is news. */
  blocked(host: string, reason: string): boolean {
    const key = `blocked ${host}`;
    const isNews = !this.#untold.has(key) && this.#untold.size < MAX_KEPT;
    this.refusal = reason;
    this.#add('blocked', `A request to ${host} was blocked. ${reason}`, { key });
    return isNews;
  }

  /** A line for the next reply. */
  notice(text: string): void {
    this.#add('notice', text);
  }

  authTrouble(text: string): void {
    this.#add('auth', text);
  }

  download({ DownloadID, FileName, State, Bytes }: Download, path: string | undefined): void {
    const file = `${quote(FileName, 120)} (${DownloadID})`;
    const texts = {
      'in-progress': `The download of ${file} is under way. A later reply will say when it ends.`,
      completed: `Downloaded ${file}, ${Bytes} bytes${this.showsPaths ? `, to ${path}` : ''}.`,
      failed: `The download of ${file} failed.`,
    };
    this.#add('download', texts[State], { key: DownloadID });
  }

  get authFailed(): boolean {
    return [...this.#untold.values()].some(
      ({ topic, text }) => topic === 'auth' && text.startsWith('Authentication failed'),
    );
  }

  /** Only a developer's own agent, on this machine, has a use for a file's path. */
  showsPaths = false;

  take(since: number): string[] {
    const told = [...this.#untold.values()].filter(({ startedAt = since }) => startedAt >= since);
    this.#untold.clear();
    this.refusal = undefined;
    return [...new Set(told.map(({ topic }) => topic))].flatMap((topic) => {
      const texts = told.filter((happening) => happening.topic === topic).map(({ text }) => text);
      const most = topic === 'download' ? 10 : MAX_OF_A_TOPIC;
      return texts.length > most
        ? [...texts.slice(0, most), `There were ${texts.length - most} more like that.`]
        : texts;
    });
  }

  #add(topic: Topic, text: string, { key = text, startedAt }: { key?: string; startedAt?: number } = {}): void {
    const isNoise = topic === 'request' || topic === 'script' || topic === 'blocked';
    if (this.#untold.size < MAX_KEPT * (isNoise ? 1 : 2)) this.#untold.set(key, { topic, text, startedAt });
  }
}
