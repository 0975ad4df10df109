// Reads what a page made of a step.
import { isUnchanged, renderMessage, type OutlineLine } from '@wheelhouse/base';
import type { RunReport } from '../adapters/base-adapter.ts';
import { submits } from './attempts.ts';
import { typedBy, type DraftStep, type Observed } from './draft.ts';

const MAX_SHOWN_LENGTH = 2000;
/** It counts only in new text, and only matters if the same form is then filled in and sent again. */
const COMPLAINT = new RegExp(
  [
    String.raw`\b(error|invalid|incorrect|wrong|required|must|cannot|can't|could not|failed|refused|rejected|try again)\b`,
    String.raw`\b(not (an? )?(valid|allowed|accepted|recogni[sz]ed)|an? valid|already (taken|exists|in use)|is taken|too (short|long))\b`,
    String.raw`\b(does not|doesn't|do not|don't) match|\bplease (enter|use|choose|select|correct|check|accept)\b`,
    'fehler|ungültig|erforderlich|erreur|invalide|obligatoire|inválid|no válid|obligatori|obrigatóri|non valid|errore',
    'ongeldig|verplicht|nieprawidłow|błąd|ошибка|неверн|無効|エラー|正しく|错误|无效|오류',
  ].join('|'),
  'i',
);

export const textsOf = (lines: OutlineLine[]): string[] =>
  lines.filter(({ role }) => ['text', 'heading', 'status', 'alert'].includes(role)).map(({ name }) => name.trim());

/** Remembers what the page said before, since a form's standing advice is no complaint. */
export class Answers {
  #standing = new Set<string>();
  #complaints = new Set<string>();
  /** The steps that have entered something since a form was last sent. */
  #entries: DraftStep[] = [];

  look(lines: OutlineLine[]): void {
    this.#standing = new Set(textsOf(lines));
  }

  to(step: DraftStep, { view, notices, remarks, body }: RunReport): Observed {
    const lines = view?.lines ?? [];
    const [typed] = typedBy(step.Action);
    if (typed) this.#entries.push(step);
    const isField = ({ Action }: DraftStep, line: OutlineLine) =>
      line.name === Action.Target?.Name && line.role === Action.Target.Role;
    const observed = {
      Shown: textsOf(lines).join('\n').slice(0, MAX_SHOWN_LENGTH),
      Idle: view && isUnchanged(view) && notices.length === 0,
      Replaced: lines.some((line) => isField(step, line) && line.value === typed),
    };
    if (!submits(step)) return observed;

    const entries = this.#entries.splice(0);
    // A message of success may quote what was typed.
    const values = entries.flatMap(({ Action }) => typedBy(Action)).filter((value) => COMPLAINT.test(value));
    const complains = (text: string) => COMPLAINT.test(values.reduce((rest, value) => rest.replace(value, ''), text));
    // In place of the page comes the text of its alert.
    const said = view ? textsOf(lines) : body.map((message) => renderMessage(message));
    const complaints = said.filter(
      (text) => (!this.#standing.has(text) || this.#complaints.has(text)) && complains(text),
    );
    const stillStands = observed.Idle === true && (this.#complaints.size > 0 || remarks.length > 0);
    if (!stillStands) this.#complaints = new Set(complaints);
    const statuses = notices.map((notice) =>
      notice.kind === 'http-error'
        ? notice.status
        : notice.kind === 'request-failed' && notice.method !== 'GET' && notice.cause,
    );
    const holdsValue = (entry: DraftStep) => {
      const fields = lines.filter((line) => isField(entry, line));
      const [value] = typedBy(entry.Action);
      return fields.length > 0 ? fields.some((line) => line.value === value) : view?.kind === 'changes';
    };
    return {
      ...observed,
      Refused:
        complaints.length > 0 ||
        stillStands ||
        lines.some(({ states }) => states?.includes('invalid')) ||
        statuses.some((status) => status === 400 || status === 409 || status === 422),
      KeptValues: entries.length > 0 && entries.every(holdsValue),
    };
  }
}
