// How well the gate recognises a control that commits, and what it adds to a click.
//
// Each labelled control is clicked once in a real Chrome. The held-out pages were written apart from the gate, and no
// rule was fitted to them. The cost is the time of the same harmless click, with the gate watching and without.
import { createServer } from 'node:http';
import { DEFAULT_PROVIDER_NAME, type ApprovalMode } from '@wheelhouse/base';
import { percentAsked, tryControls } from '../../../../fixtures/src/labelled-controls.ts';
import { listen, type Bench } from '../measuring/bench.ts';
import { Samples, format, markdownTable, targetsTable } from '../measuring/samples.ts';

const CLICKS_IN_A_ROUND = 20;
const ROW = '<tr><td>Trail map, 1:25,000<td>£12.00<td><input value="1" aria-label="Quantity"></tr>';
const basket = (rows: number) =>
  `<h1>Basket</h1><button id="near" type="button">Recalculate</button> <button id="plain" type="button">Search</button><table>${ROW.repeat(rows)}</table><p>Total £${12 * rows}</p>`;

export default async function approvals({ engine, defer, rounds }: Bench): Promise<string> {
  const pages: string[] = [];
  const site = await listen(
    defer,
    createServer(({ url = '' }, response) =>
      response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(pages[Number(url.slice(1))]),
    ),
  );
  const serve = (html: string) => `${site}/${pages.push(html) - 1}`;
  const start = (Approvals: ApprovalMode) => engine.StartSession({ ProviderName: DEFAULT_PROVIDER_NAME, Approvals });
  const sessions = { always: await start('always'), never: await start('never') };

  const trials = await tryControls('held-out', sessions.always, serve);
  const count = (commits: boolean) => trials.filter((trial) => trial.commits === commits).length;
  const targets = targetsTable([
    [`Caught, in % of ${count(true)} that commit`, percentAsked(trials, true), 'at least', 95],
    [`Asked needlessly, in % of ${count(false)} others`, percentAsked(trials, false), 'at most', 5],
  ]);

  const samples = new Samples();
  const cases = [5, 2000].flatMap((rows) => [
    { name: `Harmless by its name, ${rows} rows`, rows, Selector: '#plain' },
    { name: `Judged by what is around it, ${rows} rows`, rows, Selector: '#near' },
  ]);
  for (const { name, rows, Selector } of cases) {
    for (const [mode, { Session }] of Object.entries(sessions)) {
      await Session.Navigate(serve(basket(rows)));
      for (let click = 0; click < rounds * CLICKS_IN_A_ROUND; click++) {
        const began = performance.now();
        const { Success, Detail } = await Session.ExecuteAction({ Kind: 'click', Selector });
        if (!Success) throw new Error(Detail);
        samples.add(name, mode, performance.now() - began);
      }
    }
  }
  const costs = markdownTable(
    ['Click, median ms', 'Gate watching', 'Not watching'],
    cases.map(({ name }) => [name, ...Object.keys(sessions).map((mode) => format(samples.percentile(name, mode)))]),
  );
  return `${targets}\n\n${costs}`;
}
