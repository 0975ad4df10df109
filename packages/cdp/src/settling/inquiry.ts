import type { Step } from '../actions/step.ts';
import { ignore } from '../browser/connection.ts';
import type { PageDocument } from '../browser/page-document.ts';
import type { Settled } from '../in-page/protocol.ts';

/** A frame's own limit comes first, so that its answer is not taken for a hang. */
const ANSWER_MARGIN_MS = 200;

/** One question to all of a tab's documents: whether they are done, and how they look if so. */
export interface Inquiry {
  main: PageDocument | undefined;
  documents: PageDocument[];
  answers: Promise<(Settled | undefined)[]>;
}

export function inquire(step: Step, limitMs: number): Inquiry {
  const { documents, main } = step.tab.frames;
  const askAll = (ask: (document: PageDocument) => Promise<Settled>) =>
    Promise.all(documents.map((document) => step.askFrame(document, ask, limitMs + ANSWER_MARGIN_MS)));
  const settleAll = () =>
    askAll((document) => document.call('settle', limitMs, document === main ? {} : document.lastRead));
  // A message from one process to another is on its way only once its sender has finished a task.
  const spansProcesses = documents.some(({ session }) => session !== step.tab.session);
  const answers = spansProcesses ? askAll((document) => document.call('settle', 0)).then(settleAll) : settleAll();
  // One that is overtaken by events is never awaited.
  answers.catch(ignore);
  return { main, documents, answers };
}

/** A document that had to wait may have changed another that did not, so then only a lone one's preview holds. */
export function previewsOf({ documents }: Inquiry, answers: (Settled | undefined)[]): Step['previews'] {
  const hold = documents.length === 1 || !answers.some((answer) => answer?.waited);
  return new Map(
    documents.flatMap((document, index) => {
      const preview = answers[index]?.preview;
      return hold && preview ? [[document, preview] as const] : [];
    }),
  );
}
