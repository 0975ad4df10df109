// Eight tasks in four self-hosted applications, with this checkout's tools and with those of release 0.1.0.
//
// The calls in `applications/calls/` are a model's, wasted ones included. For each version a new model was given the
// tool list and each task, was asked to use few calls, and saw only the replies. They are replayed here, a second
// apart, and count only if the application then holds the task's effects. In a recording `{{2 button "Save"}}` stands
// for the second last ref that a reply has shown with those words. Whether a busy page stops a batch depends on the
// machine. So one that was stopped is recorded as far as it got, and the rest of one that stops here is a further call.
import { readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { DEFAULT_PROVIDER_NAME, withCleanup } from '@wheelhouse/base';
import { z } from 'zod';
import { SERVERS } from '../applications/servers.ts';
import { TASKS, missingEffects, type Task } from '../applications/tasks.ts';
import { CHECKOUT, RELEASE, openVersions, type Version } from '../versions.ts';
import type { Bench } from '../measuring/bench.ts';
import { format, markdownTable, targetsTable } from '../measuring/samples.ts';

const RECORDINGS: Record<string, string> = { [CHECKOUT]: 'checkout', [RELEASE]: '0.1.0' };
const MODEL_MS = 1000;

const recordingSchema = z.record(z.string(), z.array(z.tuple([z.string(), z.unknown()])));
type Calls = z.infer<typeof recordingSchema>[string];
const batchSchema = z.object({ steps: z.array(z.unknown()) });

interface Cost {
  calls: number;
  /** The time in the tools. */
  ms: number;
}

export default async function applications(bench: Bench): Promise<string> {
  const versions = await openVersions(bench);
  const results = new Map<string, Cost[]>();
  for (const version of versions) {
    const file = `apps/bench/src/applications/calls/${RECORDINGS[version.name]}.json`;
    const recording = recordingSchema.parse(JSON.parse(readFileSync(file, 'utf8')));
    const figures = [];
    for (const [name, task] of Object.entries(TASKS)) figures.push(await replay(version, task, recording[name] ?? []));
    results.set(version.name, figures);
  }
  const total = (name: string, figure: 'calls' | 'ms') =>
    results.get(name)?.reduce((sum, one) => sum + one[figure], 0) ?? NaN;
  const names = [...results.keys()];
  const cells = (of: (name: string, figure: 'calls' | 'ms') => number) =>
    (['calls', 'ms'] as const).map((figure) => names.map((name) => format(of(name, figure))).join(' / '));
  const rows = Object.entries(TASKS).map(([task, { application }], at) => [
    `${application}: ${task}`,
    ...cells((name, figure) => results.get(name)?.[at]?.[figure] ?? NaN),
  ]);
  const table = markdownTable([names.join(' / '), 'Calls', 'In the tools, ms'], [...rows, ['Total', ...cells(total)]]);
  const ratio = total(CHECKOUT, 'calls') / total(RELEASE, 'calls');
  return `${table}\n\n${targetsTable([[`Calls, against ${RELEASE}`, ratio, 'at most', 0.65]])}`;
}

function replay({ name, engine, built }: Version, task: Task, recorded: Calls): Promise<Cost> {
  return withCleanup(async (defer) => {
    const application = await SERVERS[task.application](defer);
    const options = { ProviderName: DEFAULT_PROVIDER_NAME, AllowedDomains: ['127.0.0.1'], StrictNetwork: true };
    const { Session, Features } = await engine.StartSession(options);
    defer(() => Session.Close());
    const channel = new built.RemoteBrowserChannel({ Session, Features });
    let [replies, ms] = ['', 0];
    const resolve = (_key: string, value: unknown) =>
      typeof value === 'string' ? withRefs(value.replace('{{url}}', application.url), replies) : value;
    const calls = [...recorded];
    for (const [at, [tool, args]] of calls.entries()) {
      const began = performance.now();
      const { Output } = await channel.ExecuteServerTool(tool, JSON.stringify(args, resolve));
      ms += performance.now() - began;
      if (tool !== 'browser_Screenshot') replies += `\n${Output}`;
      const taken = /^Stopped after step (\d+)/.exec(Output)?.[1];
      if (taken) calls.splice(at + 1, 0, [tool, { steps: batchSchema.parse(args).steps.slice(Number(taken)) }]);
      await setTimeout(MODEL_MS);
    }
    const missing = await missingEffects(task, application);
    if (missing.length === 0) return { calls: calls.length, ms };
    throw new Error(`With ${name}, a task was not done: ${task.goal}\n${missing.join('\n')}\n${replies.slice(-3000)}`);
  });
}

function withRefs(written: string, replies: string): string {
  return written.replace(/^\{\{(\d+) (.+)\}\}$/, (_all, place: string, words: string) => {
    const shown = [...replies.matchAll(/^[ +~]*(\S.*?) \[(e\d+)\]( hint="[^"]*")?/gm)];
    const refs = new Set(shown.flatMap(([, name, ref, hint = '']) => (`${name}${hint}` === words ? [ref] : [])));
    return [...refs].at(-Number(place)) ?? `no ref for ${words}`;
  });
}
