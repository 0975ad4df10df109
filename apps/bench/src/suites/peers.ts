import { setTimeout } from 'node:timers/promises';
import { withCleanup, type Defer } from '@wheelhouse/base';
import { countTokens } from 'gpt-tokenizer';
import type { Bench, Site } from '../measuring/bench.ts';
import { Samples, markdownTable, mustShow, verdict } from '../measuring/samples.ts';
import { PEER_PACKAGES, WHEELHOUSE, clientOf, contenders, installPeers, type Contender } from '../peers.ts';

/** A time's target is a multiple of the best peer's p50. */
const TARGETS = {
  'Process start to first page': 1.15,
  'Open a small page': 1,
  Click: 0.5,
  Fill: 0.5,
  Screenshot: 1,
  'Open the large page': 0.5,
  'Look at the large page': 0.1,
  'The large page, tokens': 2000,
  'The tool list, tokens': 1600,
};
const REPEATS = 8;
const LARGE_REPEATS = 3;
/** Lets the last process finish exiting, and a new Chrome finish starting, before the next measurement. */
const QUIET_MS = 1000;

/** Each round starts every contender afresh, in turn, so that a slow minute of the machine falls on all of them. */
export default async function sideBySide({ site, chrome, rounds, includes }: Bench): Promise<string> {
  installPeers();
  const all = contenders(chrome).filter(({ name }) => includes(name));
  const samples = new Samples();
  for (let round = 1; round <= rounds; round++) {
    for (const contender of all) {
      console.error(`Round ${round} of ${rounds}: ${contender.name}`);
      await setTimeout(QUIET_MS);
      await withCleanup((defer) => runRound(defer, contender, site, samples));
    }
  }
  const names = all.map(({ name }) => name);
  const rows = Object.entries(TARGETS).map(([row, limit]) => {
    const best = Math.min(...names.filter((name) => name !== WHEELHOUSE).map((name) => samples.percentile(row, name)));
    const result = row.endsWith('tokens')
      ? verdict(samples.percentile(row, WHEELHOUSE, 1), limit)
      : verdict(samples.percentile(row, WHEELHOUSE) / best, limit, 'x');
    return [row, ...names.map((name) => samples.cell(row, name)), best === Infinity ? '' : result];
  });
  return `${PEER_PACKAGES.join(', ')}\n\n${markdownTable(['ms, p50 / p95', ...names, 'Against the best peer'], rows)}`;
}

async function runRound(defer: Defer, contender: Contender, site: Site, samples: Samples): Promise<void> {
  const { client, start, call, untilRead, refOf } = clientOf(defer, contender);
  const time = <T>(row: keyof typeof TARGETS, work: () => Promise<T>) => samples.time(row, contender.name, work);
  let outline = await time('Process start to first page', async () => {
    await start(contender.server);
    return untilRead(contender.open(site.small(0)), 'Visit 0.');
  });
  await setTimeout(QUIET_MS);
  const counts = Array.from({ length: REPEATS }, (_, index) => index + 1);
  for (const visit of counts)
    outline = await time('Open a small page', () => untilRead(contender.open(site.small(visit)), `Visit ${visit}.`));
  for (const count of counts)
    await time('Click', () => untilRead(contender.click(refOf(outline, 'button "Add"')), `Count ${count}.`));
  for (const count of counts)
    await time('Fill', () =>
      untilRead(contender.fill(refOf(outline, 'textbox "Name"'), `guest ${count}`), `Hello GUEST ${count}`),
    );
  for (const _ of counts) {
    const png = Buffer.from((await time('Screenshot', () => call(contender.screenshot))).image ?? '', 'base64');
    mustShow(`${png.toString('latin1', 1, 4)} ${png.readUInt32BE(16)}`, 'PNG 1280');
  }
  for (const visit of counts.slice(0, LARGE_REPEATS)) {
    const effect = 'The following sections describe the standard types';
    outline = await time('Open the large page', () => untilRead(contender.open(site.large(visit)), effect));
    mustShow((await time('Look at the large page', () => call(contender.look))).text, effect);
    await call(contender.open(site.small(visit)));
  }
  samples.add('The large page, tokens', contender.name, countTokens(outline));
  samples.add('The tool list, tokens', contender.name, countTokens(JSON.stringify((await client.listTools()).tools)));
}
