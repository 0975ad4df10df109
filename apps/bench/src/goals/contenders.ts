import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { SetGoalEngineFactory } from '@wheelhouse/base';
import { ComputerUseEngine, type ControllerPromptRequest, type JudgePromptRequest } from '@wheelhouse/computer-use';
import envPaths from 'env-paths';
import type { Bench } from '../measuring/bench.ts';
import type { Model } from './script.ts';

const PEER_PACKAGES = ['@memberjunction/computer-use@5.51.3', 'playwright@1.66.1'];
const Goal = 'Do the task';

/** Begins a run, with the engine's defaults. */
export type Contender = (model: Model, StartUrl: string) => { status: Promise<string>; stop(): void };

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

export const achieveGoal =
  ({ engine }: Bench): Contender =>
  (model, StartUrl) => {
    const stop = new AbortController();
    SetGoalEngineFactory(() => new Scripted(model));
    const result = engine.AchieveGoal('bench', Goal, { StartUrl, Signal: stop.signal });
    return { status: result.then(({ Status }) => Status), stop: () => stop.abort() };
  };

export const standalone =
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
export async function memberJunction({ chrome }: Bench): Promise<(settings?: object) => Contender> {
  const folder = join(
    envPaths('wheelhouse', { suffix: '' }).cache,
    'bench',
    PEER_PACKAGES.join('_').replace(/\W/g, '-'),
  );
  const entry = join(folder, 'node_modules/@memberjunction/computer-use/dist/index.js');
  if (!existsSync(entry)) {
    mkdirSync(folder, { recursive: true });
    execFileSync('npm', ['install', '--prefix', folder, '--ignore-scripts', ...PEER_PACKAGES], {
      stdio: ['ignore', 2, 2],
    });
  }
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
