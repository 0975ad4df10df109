import { setTimeout } from 'node:timers/promises';
import { achieveGoal, memberJunction, standalone, type Contender } from '../goals/contenders.ts';
import { TASKS, scriptedModel, servePages, type Model, type Task } from '../goals/script.ts';
import type { Bench } from '../measuring/bench.ts';
import { Samples, format, markdownTable, mustShow, verdict } from '../measuring/samples.ts';

const SLOW_REPLY_MS = 1000;
const [GOAL, RUN, PEER, HASTY_PEER] = [
  'Wheelhouse AchieveGoal',
  'Wheelhouse Run',
  'MemberJunction 5.51.3',
  'MemberJunction, no delay',
];
const STEP = 'A step with one click, ms';
const STOP = 'Stop during a model call, ms';
const BY_FIELD = 'Model calls for six fields, one field a reply';
const WHOLE = 'Model calls for six fields, all in one reply';

export default async function goals(bench: Bench): Promise<string> {
  const peer = await memberJunction(bench);
  const all = {
    [GOAL]: achieveGoal(bench),
    [RUN]: standalone(bench),
    [PEER]: peer(),
    [HASTY_PEER]: peer({ ScreenshotDelayMs: 0 }),
  };
  const contenders = Object.entries(all).filter(([name]) => bench.includes(name));
  const samples = new Samples();
  const site = await servePages();
  const complete = async (contender: Contender, task: Task) => {
    const model = scriptedModel(task);
    mustShow(await contender(model, site.url + task.path).status, 'Completed');
    return model;
  };
  try {
    for (const [name, contender] of contenders) {
      samples.add(BY_FIELD, name, (await complete(contender, TASKS.fieldByField)).calls);
      samples.add(WHOLE, name, (await complete(contender, TASKS.wholeForm)).calls);
    }
    for (let round = 0; round < bench.rounds; round++) {
      for (const [name, contender] of contenders) {
        const { askedAt } = await complete(contender, TASKS.clicks);
        for (const [index, at] of askedAt.slice(1).entries()) samples.add(STEP, name, at - (askedAt[index] ?? NaN));
        samples.add(STOP, name, await timeToStop(contender, site.url + TASKS.clicks.path));
      }
    }
  } finally {
    site.close();
  }
  const names = contenders.map(([name]) => name);
  const ratio = (row: string, ours: string) => samples.percentile(row, ours) / samples.percentile(row, PEER);
  const figures = [
    ...[STEP, STOP].map((row) => [`${row} (p50 / p95)`, ...names.map((name) => samples.cell(row, name))]),
    ...[BY_FIELD, WHOLE].map((row) => [row, ...names.map((name) => format(samples.percentile(row, name)))]),
  ];
  const target = (row: string, judge: (ours: string) => string) => [row, judge(GOAL), judge(RUN)];
  const targets = [
    target("A step, against the peer's default", (ours) => verdict(ratio(STEP, ours), 0.15, 'x')),
    target('Stop', (ours) => verdict(samples.percentile(STOP, ours), 50, ' ms')),
    target('Model calls, both one field a reply', (ours) => verdict(ratio(BY_FIELD, ours), 0.5, 'x')),
    target('Model calls, both in one reply', (ours) => verdict(ratio(WHOLE, ours), 0.5, 'x')),
  ];
  return `${markdownTable(['', ...names], figures)}\n\n${markdownTable(['Target', GOAL, RUN], targets)}`;
}

/** From the request to stop, just after a slow model has been asked, until the run has its result. */
async function timeToStop(contender: Contender, url: string): Promise<number> {
  const script = scriptedModel(TASKS.clicks);
  let stoppedAt = NaN;
  const slow: Model = {
    judge: (address) => script.judge(address),
    async control(stepNumber) {
      await setTimeout(0);
      stoppedAt = performance.now();
      run.stop();
      await setTimeout(SLOW_REPLY_MS);
      return script.control(stepNumber);
    },
  };
  const run = contender(slow, url);
  mustShow(await run.status, 'Cancelled');
  return performance.now() - stoppedAt;
}
