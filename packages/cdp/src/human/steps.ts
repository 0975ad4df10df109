import type { Deed } from '../in-page/holder-world/protocol.ts';
import { nameElement, quote } from '../perception/wording.ts';

function inWords(deed: Deed): string {
  const target = nameElement({ ...deed.target, hint: undefined });
  switch (deed.verb) {
    case 'clicked':
      // The keys of an on-screen keypad would spell out a PIN.
      return /^[\p{L}\p{N}]$/u.test(deed.target.name) ? `Clicked a ${deed.target.role}` : `Clicked ${target}`;
    case 'checked':
      return `Checked ${target}`;
    case 'unchecked':
      return `Unchecked ${target}`;
    case 'dragged':
      return `Dragged ${target}${deed.onto?.name ? ` to ${nameElement(deed.onto)}` : ''}`;
    case 'entered':
      return `Pressed Enter in ${target}`;
    default:
      if (deed.value === undefined) return `Filled in ${target}`;
      if (deed.value === '') return `Cleared ${target}`;
      return `${deed.verb === 'typed' ? 'Typed' : 'Chose'} ${quote(deed.value)} in ${target}`;
  }
}

/** Tells what a person does, in words. All the edits of one field in a row make one step. */
export class Steps {
  #editing: { field: string; summary: string } | undefined;

  constructor(private readonly tell: (summary: string) => void) {}

  add(summary: string): void {
    this.finishEditing();
    this.tell(summary);
  }

  addDeed(deed: Deed, documentSerial: number): void {
    if (deed.verb !== 'typed' && deed.verb !== 'chose') return this.add(inWords(deed));
    const field = `${documentSerial} ${deed.target.id}`;
    if (this.#editing?.field !== field) this.finishEditing();
    this.#editing = { field, summary: inWords(deed) };
  }

  finishEditing(): void {
    const summary = this.#editing?.summary;
    this.#editing = undefined;
    if (summary) this.tell(summary);
  }
}
