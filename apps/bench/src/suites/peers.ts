import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { countTokens } from 'gpt-tokenizer';
import type { Bench } from '../measuring/bench.ts';
import { Samples, markdownTable, mustShow, verdict } from '../measuring/samples.ts';
import type { Site } from '../measuring/site.ts';
import { WHEELHOUSE, contenders, type Contender, type ToolCall } from '../peers/contenders.ts';
import { PEER_PACKAGES, installPeers } from '../peers/install.ts';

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
  'The tool list, tokens': 2000,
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
      await runRound(contender, site, samples);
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

async function runRound(contender: Contender, site: Site, samples: Samples): Promise<void> {
  const cwd = mkdtempSync(join(tmpdir(), 'bench-'));
  const client = new Client({ name: 'wheelhouse-bench', version: '1' });
  const time = <T>(row: keyof typeof TARGETS, work: () => Promise<T>) => samples.time(row, contender.name, work);
  async function call([name, args]: ToolCall) {
    const { content, isError } = await client.callTool({ name, arguments: args });
    const text = content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');
    if (isError) throw new Error(`${contender.name} failed at ${name}: ${text}`);
    return { text, image: content.find((part) => part.type === 'image')?.data };
  }
  /** A second call is made only if neither the reply nor a snapshot file that it links to shows the effect. */
  async function untilRead(action: ToolCall, effect: string): Promise<string> {
    const { text } = await call(action);
    if (text.includes(effect)) return text;
    const file = /\[Snapshot\]\((.+)\)/.exec(text)?.[1];
    return mustShow(file ? readFileSync(join(cwd, file), 'utf8') : (await call(contender.look)).text, effect);
  }
  const refOf = (outline: string, element: string) =>
    contender.ref.exec(outline.split('\n').find((line) => line.includes(element)) ?? '')?.[1] ?? '';

  try {
    let outline = await time('Process start to first page', async () => {
      await client.connect(new StdioClientTransport({ ...contender.server, cwd, stderr: 'ignore' }));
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
  } finally {
    if (contender.close) await call(contender.close).catch(console.error);
    await client.close();
    rmSync(cwd, { recursive: true, force: true });
  }
}
