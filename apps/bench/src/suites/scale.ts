import { DEFAULT_PROVIDER_NAME } from '@wheelhouse/base';
import { RemoteBrowserChannel } from '@wheelhouse/server';
import { countTokens } from 'gpt-tokenizer';
import type { Bench } from '../measuring/bench.ts';
import { Samples, markdownTable, mustShow, verdict } from '../measuring/samples.ts';
import { launchViewers } from '../video/streams.ts';

const SMALLER = 10_000;
const LARGER = 100_000;
const FLOOR_ROW = 'Chrome alone, to load and lay it out';
const TOKENS_ROW = 'The longest reply, tokens';

/** The same work on a table of 10,000 elements and on one of ten times as many. */
export default async function scale({ engine, site, chrome, rounds, defer }: Bench): Promise<string> {
  const { Session, Features } = await engine.StartSession({ ProviderName: DEFAULT_PROVIDER_NAME });
  const channel = new RemoteBrowserChannel({ Session, Features });
  const samples = new Samples();
  const bare = await launchViewers(defer, chrome);
  for (let visit = 0; visit < rounds; visit++) {
    for (const elements of [SMALLER, LARGER]) {
      async function measure(row: string, tool: string, args: object, effect: string): Promise<string> {
        const { Output } = await samples.time(row, String(elements), () =>
          channel.ExecuteServerTool(`browser_${tool}`, args),
        );
        samples.add(TOKENS_ROW, String(elements), countTokens(Output));
        return mustShow(Output, effect);
      }
      const outline = await measure('Open', 'OpenUrl', { url: site.ledger(elements, visit) }, `Visit ${visit}.`);
      await measure('Look', 'Inspect', {}, 'Entry 5');
      await measure('Click a ref', 'Click', { ref: /"Add" \[(e\d+)\]/.exec(outline)?.[1] }, 'Count 1.');
      await measure('Click by text', 'Click', { text: 'Add' }, 'Count 2.');
      const last = `Entry ${elements / 10 - 1}`;
      await measure('Find the last row', 'Inspect', { find: last }, `link "${last}"`);
      await measure('Read text', 'GetPageText', {}, 'Entry 50');
      await Session.Navigate('about:blank');
      const page = await bare.newPage();
      await samples.time(FLOOR_ROW, String(elements), async () => {
        await page.goto(site.ledger(elements, visit));
        await page.evaluate('document.body.offsetHeight');
      });
      await page.close();
    }
  }
  const rows = [...samples.rows.filter((row) => row !== TOKENS_ROW), TOKENS_ROW].map((row) => {
    const ratio = samples.percentile(row, String(LARGER)) / samples.percentile(row, String(SMALLER));
    const result =
      row === TOKENS_ROW ? verdict(samples.percentile(row, String(LARGER), 1), 2000) : verdict(ratio, 10, 'x');
    const growth = row === FLOOR_ROW ? `${ratio.toFixed(2)}x` : result;
    return [row, samples.cell(row, String(SMALLER)), samples.cell(row, String(LARGER)), growth];
  });
  return markdownTable(['ms, p50 / p95', '10,000 elements', '100,000 elements', 'Growth'], rows);
}
