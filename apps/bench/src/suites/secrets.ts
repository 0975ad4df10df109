import { randomBytes } from 'node:crypto';
import {
  DEFAULT_PROVIDER_NAME,
  MAX_CONTEXT_CHARACTERS,
  MAX_CONTEXT_VALUES,
  Secrets,
  type SecretContext,
} from '@wheelhouse/base';
import { RemoteBrowserChannel } from '@wheelhouse/server';
import type { Bench } from '../measuring/bench.ts';
import type { ToolCaller } from '../measuring/interfaces.ts';
import { Samples, format, markdownTable, mustShow, targetsTable, verdict } from '../measuring/samples.ts';
import { callEveryTool } from './calls.ts';

/** A tenth of a few milliseconds takes many samples to see. */
const PASSES_PER_ROUND = 6;
const CONTEXTS: Record<string, SecretContext | undefined> = {
  without: undefined,
  with: {
    creds: { user: 'clerk@example.com', password: 'tulip-Canal-88' },
    card: { number: '4929718365027744', code: '853' },
  },
};
const PAGES = ['small', 'large'];

/** What secrets cost: every tool with and without them, and a `Context` at its limit. */
export default async function secrets({ engine, site, rounds }: Bench): Promise<string> {
  const samples = new Samples();
  for (let round = 0; round < rounds; round++) {
    const callers: [setting: string, call: ToolCaller][] = [];
    for (const [setting, Context] of Object.entries(CONTEXTS)) {
      const handle = await engine.StartSession({ ProviderName: DEFAULT_PROVIDER_NAME, Context });
      handle.Connect({ ParticipantID: 'host', Name: 'Host', Role: 'Facilitator' });
      const channel = new RemoteBrowserChannel(handle);
      callers.push([setting, async (name, args) => (await channel.ExecuteServerTool(name, args)).Output]);
    }
    for (let pass = 0; pass < PASSES_PER_ROUND; pass++)
      for (const page of PAGES)
        for (const [setting, call] of pass % 2 ? callers.toReversed() : callers)
          await callEveryTool(call, site.workbench(page === 'large'), (name, work) =>
            samples.time(name, page + setting, work),
          );
    await engine.ReconcileOrphans();
  }

  const cells = (timeOf: (column: string) => number) =>
    PAGES.flatMap((page) => {
      const [without, withSecrets] = [timeOf(`${page}without`), timeOf(`${page}with`)];
      return [`${format(without)} / ${format(withSecrets)}`, verdict(withSecrets / without, 1.1, 'x')];
    });
  const total = (column: string) => samples.rows.reduce((sum, row) => sum + samples.percentile(row, column), 0);
  const table = markdownTable(
    ['p50 in ms: without / with', 'Small page', 'Ratio', 'Large page', 'Ratio'],
    [
      ...samples.rows.map((row) => [`\`${row}\``, ...cells((column) => samples.percentile(row, column))]),
      ['All', ...cells(total)],
    ],
  );
  return `${table}\n\n${await atTheLimit(rounds)}`;
}

async function atTheLimit(rounds: number): Promise<string> {
  const samples = new Samples();
  const randomText = (length: number) => randomBytes(length).toString('base64').replaceAll('+', ' ').slice(0, length);
  for (let round = 0; round < rounds; round++) {
    const values = Array.from({ length: MAX_CONTEXT_VALUES }, () => randomText(MAX_CONTEXT_CHARACTERS));
    const known = new Secrets();
    await samples.time('take', 'ms', async () => (known.Add({ values }, []), known.Redact('A first reply')));
    for (const length of [1e6, 1e7]) {
      const text = `${randomText(length)} ${values[0]}`;
      mustShow(await samples.time('mask', String(length), async () => known.Redact(text)), '{{values[0]}}');
    }
  }
  const [short = NaN, long = NaN] = [1e6, 1e7].map((length) => samples.percentile('mask', String(length)));
  return targetsTable([
    ['Taking in a `Context` at its limit, ms', samples.percentile('take', 'ms'), 'at most', 200],
    [
      `Masking ten times the text (${format(short)} ms for a million characters), times as long`,
      long / short,
      'at most',
      10,
    ],
  ]);
}
