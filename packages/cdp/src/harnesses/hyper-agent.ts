import { setTimeout } from 'node:timers/promises';
import type { HyperbrowserClient } from '@hyperbrowser/sdk';
import { messageOf } from '@wheelhouse/base';
import { ignore } from '../browser/connection.ts';
import type { NativeHarness } from '../browser/link.ts';
import { TIMED_OUT, within } from '../browser/waiting.ts';
import { patiently, starting } from '../drivers/cloud/retries.ts';

const POLL_MS = 1000;
const STOPPING_POLL_MS = 250;
const CALL_DEADLINE_MS = 120_000;
const STOP_DEADLINE_MS = 30_000;

const isOver = (status: string) => ['completed', 'failed', 'stopped'].includes(status);

/** It runs at the vendor, beyond the arbiter's reach, so a takeover asks it to stop and waits until it has. */
export function hyperAgentHarness({ agents: { hyperAgent } }: HyperbrowserClient, sessionId: string): NativeHarness {
  async function stop(jobId: string): Promise<string> {
    const deadline = performance.now() + STOP_DEADLINE_MS;
    let accepted = false;
    while (performance.now() < deadline) {
      accepted ||= await hyperAgent.stop(jobId).then(
        () => true,
        () => false,
      );
      const state = await hyperAgent.getStatus(jobId).catch(ignore);
      if (state && isOver(state.status)) return 'Hyperbrowser has confirmed that its agent stopped.';
      await setTimeout(STOPPING_POLL_MS);
    }
    return 'Hyperbrowser has not confirmed that its agent stopped. If the page keeps changing, end the session.';
  }

  return async (task, { Signal }, { MaxSteps, OnProgress }) => {
    Signal.throwIfAborted();
    const { jobId } = await starting(() =>
      hyperAgent.start({ task, sessionId, keepBrowserOpen: true, maxSteps: MaxSteps }),
    );
    try {
      for (let told = 0; ; await setTimeout(POLL_MS, undefined, { signal: Signal })) {
        Signal.throwIfAborted();
        const { status, data, error, metadata } = await unlessAborted(
          patiently(() => hyperAgent.get(jobId)),
          Signal,
        );
        const count = Math.max(data?.steps.length ?? 0, metadata?.numTaskStepsCompleted ?? 0);
        while (told < count)
          OnProgress?.({ Message: data?.steps[told]?.agentOutput.thoughts || 'Took a step', Step: ++told });
        if (isOver(status))
          return {
            Success: status === 'completed',
            Detail: data?.finalResult ?? error ?? `The task ended as ${status}.`,
          };
      }
    } catch (error) {
      return { Success: false, Detail: `${Signal.aborted ? '' : `${messageOf(error)} `}${await stop(jobId)}` };
    }
  };
}

async function unlessAborted<T>(call: Promise<T>, signal: AbortSignal): Promise<T> {
  const result = await within(call, CALL_DEADLINE_MS, signal);
  if (result === TIMED_OUT) throw new Error('Hyperbrowser did not answer.');
  return result;
}
