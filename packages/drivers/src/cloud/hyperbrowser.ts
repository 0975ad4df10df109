import { setTimeout } from 'node:timers/promises';
import type { HyperbrowserClient } from '@hyperbrowser/sdk';
import { ignore, messageOf, unlessAborted } from '@wheelhouse/base';
import type { NativeHarness } from '@wheelhouse/cdp';
import type { AcquiredBrowser } from '../remote/cdp-provider.ts';
import { starting, withRetries } from '../remote/retries.ts';
import { CloudProvider, type Account, type WindowSize } from './account.ts';

async function hyperbrowserClient({ apiKey, baseUrl }: Account) {
  const { HyperbrowserClient } = await import('@hyperbrowser/sdk');
  // It appends its paths as text.
  return new HyperbrowserClient({ apiKey, baseUrl: baseUrl?.replace(/\/$/, '') });
}

export class HyperbrowserRemoteBrowser extends CloudProvider {
  protected readonly vendor = 'Hyperbrowser';

  protected async create(account: Account, size: WindowSize): Promise<AcquiredBrowser> {
    const { minutes, extra } = account;
    const client = await hyperbrowserClient(account);
    // It records by default, a private turn too. Its video, if that is asked for, needs the recording.
    const keepNothing = { enableWebRecording: extra.enableVideoWebRecording === true, enableLogCapture: false };
    const { id, wsEndpoint } = await starting(() =>
      client.sessions.create({ ...keepNothing, ...extra, timeoutMinutes: minutes, screen: size }),
    );
    this.Receipt = id;
    const Backend = {
      // Its links expire, so each is fetched when it is wanted.
      GetLiveViewUrl: async () => (await withRetries(() => client.sessions.get(id))).liveUrl ?? '',
      InvokeNativeAIControl: hyperAgentHarness(client, id),
    };
    return { CdpEndpoint: wsEndpoint, Backend };
  }

  protected override async stop(account: Account, id: string): Promise<unknown> {
    return (await hyperbrowserClient(account)).sessions.stop(id);
  }
}

const POLL_MS = 1000;
const STOPPING_POLL_MS = 250;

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
        const { status, data, error, metadata } = await unlessAborted(Signal, () =>
          withRetries(() => hyperAgent.get(jobId)),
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
