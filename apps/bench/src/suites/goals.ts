import { createServer } from 'node:http';
import { createRequire } from 'node:module';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { SetGoalEngineFactory, type Defer } from '@wheelhouse/base';
import { ComputerUseEngine, type ControllerPromptRequest, type JudgePromptRequest } from '@wheelhouse/computer-use';
import { listen, type Bench } from '../measuring/bench.ts';
import { Samples, format, markdownTable, mustShow, verdict } from '../measuring/samples.ts';
import { install } from '../peers.ts';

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
  const url = await servePages(bench.defer);
  const complete = async (contender: Contender, task: Task) => {
    const model = scriptedModel(task);
    mustShow(await contender(model, url + task.path).status, 'Completed');
    return model;
  };
  for (const [name, contender] of contenders) {
    samples.add(BY_FIELD, name, (await complete(contender, TASKS.fieldByField)).calls);
    samples.add(WHOLE, name, (await complete(contender, TASKS.wholeForm)).calls);
  }
  for (let round = 0; round < bench.rounds; round++) {
    for (const [name, contender] of contenders) {
      const { askedAt } = await complete(contender, TASKS.clicks);
      for (const [index, at] of askedAt.slice(1).entries()) samples.add(STEP, name, at - (askedAt[index] ?? NaN));
      samples.add(STOP, name, await timeToStop(contender, url + TASKS.clicks.path));
    }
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

const FIELDS = ['name', 'email', 'street', 'town', 'postcode', 'phone'];
/** On the 1000x1000 grid. */
const rowOf = (index: number) => 100 + index * 100;
const placed = (index: number) =>
  `style="position: fixed; left: 30%; width: 40%; height: 6%; top: ${rowOf(index) / 10 - 3}%"`;
const clickOn = (index: number) => ({ Type: 'Click', X: 500, Y: rowOf(index) });

const PAGES: Record<string, string | undefined> = {
  '/form': `<form action="/sent">${FIELDS.map((name, index) => `<input name="${name}" aria-label="${name}" ${placed(index)}>`).join('')}<button ${placed(FIELDS.length)}>Send</button></form>`,
  '/counter': `<h1 id="count">0</h1><button ${placed(0)} onclick="history.replaceState(0, '', '#' + ++count.textContent)">Add</button>`,
  '/sent': '<h1>Thank you</h1>',
};

const typing = FIELDS.map((name, index) => [clickOn(index), { Type: 'Type', Text: `my-${name}` }]);
const sending = [clickOn(FIELDS.length)];
const SENT = `/sent?${FIELDS.map((name) => `${name}=my-${name}`).join('&')}`;
const CLICKS = 12;

/** What the scripted model does. Both engines get the same replies, by coordinates, with no delay. */
interface Task {
  path: string;
  steps: object[][];
  /** How the address ends once every action has worked. The scripted judge goes by it. */
  ending: string;
}

const TASKS = {
  clicks: { path: '/counter', steps: Array.from({ length: CLICKS }, () => [clickOn(0)]), ending: `#${CLICKS}` },
  fieldByField: { path: '/form', steps: [...typing, sending], ending: SENT },
  wholeForm: { path: '/form', steps: [[...typing.flat(), ...sending]], ending: SENT },
} satisfies Record<string, Task>;

interface Model {
  control(stepNumber: number): Promise<string>;
  judge(url: string): string;
}

function scriptedModel({ steps, ending }: Task): Model & { calls: number; askedAt: number[] } {
  return {
    calls: 0,
    askedAt: [],
    control(stepNumber) {
      this.calls++;
      this.askedAt.push(performance.now());
      const actions = steps[stepNumber - 1] ?? [];
      return Promise.resolve(
        JSON.stringify({ reasoning: 'Next.', actions, requestJudgement: stepNumber >= steps.length }),
      );
    },
    judge(url) {
      this.calls++;
      return JSON.stringify({ done: url.endsWith(ending), confidence: 1, reason: 'By the address.', feedback: '' });
    },
  };
}

function servePages(defer: Defer): Promise<string> {
  const server = createServer((request, response) => {
    const page = PAGES[new URL(request.url ?? '/', 'http://site').pathname] ?? '';
    response
      .writeHead(200, { 'content-type': 'text/html' })
      .end(`<!doctype html><link rel="icon" href="data:,">${page}`);
  });
  return listen(defer, server);
}

const MEMBERJUNCTION_PACKAGES = ['@memberjunction/computer-use@5.51.3', 'playwright@1.66.1'];
const Goal = 'Do the task';

/** Begins a run, with the engine's defaults. */
type Contender = (model: Model, StartUrl: string) => { status: Promise<string>; stop(): void };

class Scripted extends ComputerUseEngine {
  constructor(private readonly model: Model) {
    super();
  }

  protected override executeControllerPrompt({ StepNumber }: ControllerPromptRequest): Promise<string> {
    return this.model.control(StepNumber);
  }

  protected override executeJudgePrompt({ CurrentUrl }: JudgePromptRequest): Promise<string> {
    return Promise.resolve(this.model.judge(CurrentUrl));
  }
}

const achieveGoal =
  ({ engine }: Bench): Contender =>
  (model, StartUrl) => {
    const stop = new AbortController();
    SetGoalEngineFactory(() => new Scripted(model));
    const result = engine.AchieveGoal('bench', Goal, { StartUrl, Signal: stop.signal });
    return { status: result.then(({ Status }) => Status), stop: () => stop.abort() };
  };

const standalone =
  ({ chrome }: Bench): Contender =>
  (model, StartUrl) => {
    const engine = new Scripted(model);
    const result = engine.Run({ Goal, StartUrl, BrowserConfig: { ExecutablePath: chrome } });
    return { status: result.then(({ Status }) => Status), stop: () => engine.Stop() };
  };

interface Peer {
  ComputerUseEngine: new () => { Run(params: object): Promise<{ Status: string }>; Stop(): void };
  RunComputerUseParams: new () => object;
  ModelConfig: new (vendor: string, model: string) => object;
  ResponseParser: { ParseControllerResponse(text: string): unknown };
}

/** Installs it in the cache, and has its Playwright launch the same Chrome. */
async function memberJunction({ chrome }: Bench): Promise<(settings?: object) => Contender> {
  const entry = install(MEMBERJUNCTION_PACKAGES, 'node_modules/@memberjunction/computer-use/dist/index.js');
  const { chromium } = createRequire(entry)('playwright') as { chromium: { launch(options: object): unknown } };
  const launch = chromium.launch.bind(chromium);
  chromium.launch = (options) => launch({ ...options, executablePath: chrome });
  const peer = (await import(pathToFileURL(entry).href)) as Peer;
  return (settings) => (model, StartUrl) => {
    const engine = Object.assign(new peer.ComputerUseEngine(), {
      log: () => undefined,
      executeControllerPrompt: async ({ StepNumber }: ControllerPromptRequest) =>
        peer.ResponseParser.ParseControllerResponse(await model.control(StepNumber)),
      executeJudgePrompt: ({ CurrentUrl }: JudgePromptRequest) => ({ RawResponse: model.judge(CurrentUrl) }),
    });
    const JudgeModel = new peer.ModelConfig('scripted', 'scripted');
    const result = engine.Run(Object.assign(new peer.RunComputerUseParams(), { Goal, StartUrl, JudgeModel }, settings));
    return { status: result.then(({ Status }) => Status), stop: () => engine.Stop() };
  };
}
