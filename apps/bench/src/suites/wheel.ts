import { setTimeout } from 'node:timers/promises';
import { SessionClient } from '@wheelhouse/client';
import { openGateway, type Bench } from '../measuring/bench.ts';
import { Samples, markdownTable, mustShow, verdict } from '../measuring/samples.ts';

const GRANTS_PER_ROUND = 20;
const TARGET_MS = 20;
const ROWS = ['Until the input is accepted', 'Until the page has it'] as const;

/** From the facilitator's grant, with the agent typing, to the first input of the person who hears of it. */
export default async function wheel({ engine, site, rounds, defer }: Bench): Promise<string> {
  const { admin } = await openGateway(defer, { engine });
  const { SessionID, Tokens, Links } = await admin.call('createSession');
  const facilitator = await (await SessionClient.join(Links.Facilitator)).connect();
  const person = await (await SessionClient.join(Links.Participant)).connect();
  defer(() => [facilitator, person].forEach((connection) => connection.close()));
  const agent = await admin.session(SessionID, Tokens.Agent).tools();
  const samples = new Samples();
  for (let grant = 0; grant < rounds * GRANTS_PER_ROUND; grant++) {
    await agent.ExecuteServerTool('browser_OpenUrl', { url: site.small(grant) });
    await person.call('requestControl');
    const typing = agent.ExecuteServerTool('browser_Type', { selector: 'input', text: 'x'.repeat(20_000) });
    await setTimeout(100 + Math.random() * 20);
    const heard = new Promise<void>((resolve) => {
      const off = person.on('change', () => person.driving && resolve(off()));
    });
    const start = performance.now();
    const granted = facilitator.call('grantControl', { To: 'Human' });
    await heard;
    await person.call('sendInput', { Kind: 'key', Key: '!' });
    samples.add(ROWS[0], '', performance.now() - start);
    // A hand-back waits until the page has acknowledged the person's input.
    await person.call('yieldControl');
    samples.add(ROWS[1], '', performance.now() - start);
    await granted;
    mustShow((await typing).Output, 'Interrupted');
    mustShow((await agent.ExecuteServerTool('browser_GetPageText')).Output, 'X!');
  }
  return markdownTable(
    ['From a grant, with the agent typing', 'ms, p50 / p95', 'p95'],
    ROWS.map((row, index) => [
      row,
      samples.cell(row, ''),
      index === 0 ? verdict(samples.percentile(row, '', 0.95), TARGET_MS, ' ms') : '',
    ]),
  );
}
