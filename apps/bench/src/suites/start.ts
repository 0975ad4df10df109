import { setTimeout } from 'node:timers/promises';
import { DEFAULT_PROVIDER_NAME } from '@wheelhouse/base';
import type { Bench } from '../measuring/bench.ts';
import { Samples, markdownTable, mustShow, verdict } from '../measuring/samples.ts';

const SPARE_READY_MS = 2000;

export default async function warmStart({ engine, site, rounds }: Bench): Promise<string> {
  const samples = new Samples();
  await engine.KeepWarm();
  for (let visit = 0; visit < rounds * 2; visit++) {
    await setTimeout(SPARE_READY_MS);
    const { SessionID, Session } = await samples.time('start', '', () =>
      engine.StartSession({ ProviderName: DEFAULT_PROVIDER_NAME }),
    );
    mustShow((await Session.Navigate(site.small(visit))).Detail ?? '', `Visit ${visit}.`);
    await engine.EndSession(SessionID);
  }
  return markdownTable(
    ['', 'ms, p50 / p95', 'p50'],
    [
      [
        '`StartSession` with a warm spare',
        samples.cell('start', ''),
        verdict(samples.percentile('start', ''), 30, ' ms'),
      ],
    ],
  );
}
