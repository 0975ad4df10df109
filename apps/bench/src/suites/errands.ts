// Ten goals on a small shop, through `AchieveGoal`, for the builds of this checkout and of release 0.1.0 in turn.
//
// Both talk to one stand-in for Anthropic's API, which takes 2 s a call and decides from each request alone. Its judge
// accepts only what the page or a step's result shows. Approvals are answered at once, and each effect is checked on
// the site's server. A goal starts with a running browser and an empty prompt cache.
//
// The first statement is the earliest progress whose `Unchecked` holds the expected words, in a goal that then ends
// `Completed`. Otherwise it is the result. Text is counted with gpt-tokenizer and pictures by their size, so tokens
// are estimates. A row has the medians of its rounds, and the total is the sum of the rows.
import { ERRANDS } from '../errands/errands.ts';

import { runErrand, type Figures } from '../errands/run-errand.ts';
import type { Bench } from '../measuring/bench.ts';
import { Samples, format, markdownTable, targetsTable } from '../measuring/samples.ts';

import { CHECKOUT, RELEASE, openVersions } from '../versions.ts';

const COLUMNS: [keyof Figures, string][] = [
  ['calls', 'Model calls'],
  ['statementMs', 'First statement, ms'],
  ['verdictMs', 'Verdict, ms'],
  ['tokens', 'Input tokens'],
  ['uncachedTokens', 'Not read from cache'],
];

export default async function errands(bench: Bench): Promise<string> {
  const versions = (await openVersions(bench)).map((version) => ({ ...version, samples: new Samples() }));
  for (let round = 0; round < bench.rounds; round++) {
    for (const errand of ERRANDS) {
      for (const { name, engine, samples } of versions) {
        const figures = await runErrand(engine, errand).catch((cause: unknown) => {
          throw new Error(`An errand has failed in ${name}.`, { cause });
        });
        for (const [figure] of COLUMNS) samples.add(errand.name, figure, figures[figure]);
      }
    }
  }
  return report(new Map(versions.map(({ name, samples }) => [name, samples])));
}

function report(versions: Map<string, Samples>): string {
  const goals = ERRANDS.map(({ name }) => name);
  const sum = (version: string, figure: keyof Figures, rows: string[]) =>
    rows.reduce((total, row) => total + (versions.get(version)?.percentile(row, figure) ?? NaN), 0);
  const cells = (rows: string[]) =>
    COLUMNS.map(([figure]) => [...versions.keys()].map((version) => format(sum(version, figure, rows))).join(' / '));
  const ratio = (figure: keyof Figures) => sum(CHECKOUT, figure, goals) / sum(RELEASE, figure, goals);
  const figures = markdownTable(
    [[...versions.keys()].join(' / '), ...COLUMNS.map(([, title]) => title)],
    [
      ...goals.map((goal) => [goal, ...cells([goal])]),
      ['Total', ...cells(goals)],
      ...(versions.size > 1 ? [['Ratio', ...COLUMNS.map(([figure]) => `${ratio(figure).toFixed(2)}x`)]] : []),
    ],
  );
  const targets = targetsTable([
    [`Time to the first statement, against ${RELEASE}`, ratio('statementMs'), 'at most', 0.55],
    [`All input tokens, against ${RELEASE}`, ratio('tokens'), 'at most', 0.6],
  ]);
  return `${figures}\n\n${targets}`;
}
