import { openInterfaces } from '../measuring/interfaces.ts';
import type { Bench } from '../measuring/bench.ts';
import { Samples, markdownTable, mustShow, verdict } from '../measuring/samples.ts';

const CLICKS = 200;

/** The same click through each interface, in turn, on one session. */
export default async function interfaces({ engine, site, defer }: Bench): Promise<string> {
  const ways = await openInterfaces(defer, { engine });
  const names = Object.keys(ways.tools);
  const samples = new Samples();
  const outline = await ways.tools.Library('browser_OpenUrl', { url: site.small(1) });
  const args = { ref: /"Add" \[(e\d+)\]/.exec(outline)?.[1] };
  const probe = async () => (await fetch(`${ways.url}/healthz`)).text();
  for (let count = 0; count < CLICKS * names.length;) {
    mustShow(await samples.time('Probe', '', probe), 'ok');
    for (const [name, call] of Object.entries(ways.tools))
      mustShow(await samples.time('Click', name, () => call('browser_Click', args)), `Count ${++count}.`);
  }
  const extra = (name: string) => samples.percentile('Click', name) - samples.percentile('Click', 'Library');
  const judge = (name: string) =>
    name === 'Library' ? '' : name.startsWith('MCP') ? `${extra(name).toFixed(1)} ms` : verdict(extra(name), 2, ' ms');
  return markdownTable(
    ['A click through', 'ms, p50 / p95', 'On top of the library'],
    [
      ...names.map((name) => [name, samples.cell('Click', name), judge(name)]),
      ['No click: `fetch` of `/healthz`', samples.cell('Probe', ''), ''],
    ],
  );
}
