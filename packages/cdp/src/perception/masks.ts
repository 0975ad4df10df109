import { MIN_SECRET_LENGTH, ignore, type Secrets } from '@wheelhouse/base';
import type { Line } from '@wheelhouse/page';
import type { PageDocument } from '../browser/frames.ts';
import type { Tabs } from '../browser/tabs.ts';
import { destinationOf } from '../network/hosts.ts';

/** Has pages paint over the secrets that they show, so that no screenshot or video does. */
export class Masks {
  readonly #told = new WeakMap<PageDocument, number>();

  constructor(
    private readonly tabs: Tabs,
    private readonly secrets: Secrets,
  ) {}

  /** A document that may be given a secret is told it beforehand, and so hides an echo before it is painted. */
  prepareDocuments(): void {
    const count = this.secrets.Values.length;
    if (count === 0) return;
    for (const { frames } of this.tabs.all) {
      for (const document of frames.documents.filter((known) => this.#told.get(known) !== count)) {
        this.#told.set(document, count);
        void this.mask(document, this.secrets.ValuesFor(destinationOf(frames.originOf(document.frameId))));
      }
    }
  }

  /** Any other document is told only of a secret that it is seen to have already. */
  maskSeen(document: PageDocument, lines: Line[]): Promise<void> | undefined {
    const { Values } = this.secrets;
    if (Values.length === 0) return undefined;
    const text = lines
      .map(({ name, value }) => `${name} ${value ?? ''}`)
      .join('\n')
      .toLowerCase();
    return this.mask(
      document,
      Values.filter((value) => formsOf(value).some((form) => text.includes(form))),
    );
  }

  async mask(document: PageDocument, values: string[]): Promise<void> {
    const forms = values.filter((value) => value.trim().length >= MIN_SECRET_LENGTH).flatMap(formsOf);
    if (forms.length > 0) await document.call('maskEchoes', forms).catch(ignore);
  }
}

function formsOf(value: string): string[] {
  const formEncoded = new URLSearchParams({ '': value }).toString().slice(1);
  const forms = [value, encodeURIComponent(value.toWellFormed()), formEncoded, JSON.stringify(value).slice(1, -1)];
  return [...new Set(forms.map((form) => form.toLowerCase()))];
}
