import {
  WheelhouseError,
  describeHuman,
  isReadAction,
  messageOf,
  requireFeature,
  type CallOptions,
  type GoalOptions,
  type IRemoteBrowserSession,
  type NativeTaskOptions,
  type RemoteBrowserAction,
  type RemoteBrowserActionResult,
  type RemoteBrowserFeature,
  type RemoteBrowserGoalResult,
  type RemoteBrowserHumanInput,
  type ScreencastOptions,
  type ScreencastSink,
  type SessionEventListener,
  type SessionServices,
  type Turn,
} from '@wheelhouse/base';
import type { FloorChange } from '../arbiter/arbiter.ts';
import { Goals } from '../goals/goals.ts';
import { ActionQueue } from './action-queue.ts';
import { GatedCdp } from './gated-cdp.ts';
import type { LastingBrowser } from './lasting-browser.ts';
import { ScreencastFanout } from './screencast-fanout.ts';
import type { SessionCore } from './session-core.ts';

export interface SessionOwner {
  end(): Promise<unknown>;
  /** The address of a page that shows the session, if something serves one. */
  liveViewUrl(): Promise<string> | undefined;
  cdpEndpoint(): string | undefined;
}

/** The only way to a driver's session: turns from the arbiter going in, the redactor coming out. */
export class GatedSession implements IRemoteBrowserSession, SessionServices {
  readonly Goals: Goals;
  readonly cdp: GatedCdp;
  readonly #browser: LastingBrowser;
  readonly #core: SessionCore;
  readonly #owner: SessionOwner;
  readonly #screencast: ScreencastFanout;
  readonly #queue = new ActionQueue();

  constructor(browser: LastingBrowser, core: SessionCore, owner: SessionOwner) {
    this.#browser = browser;
    this.#core = core;
    this.#owner = owner;
    this.#screencast = new ScreencastFanout(browser, core.onError);
    this.cdp = new GatedCdp(browser, core);
    this.Goals = new Goals(core, this, (intent, turn, options) =>
      core.asAgent(() => browser.InvokeNativeAIControl(intent, turn, options)),
    );
    core.onFloorChange = (change) => this.#follow(change);
  }

  get limits(): readonly string[] {
    return this.#browser.Limits ?? [];
  }

  get SecretLabels(): string[] {
    return this.#core.secrets.Labels;
  }

  Navigate(url: string, options?: CallOptions): Promise<RemoteBrowserActionResult> {
    return this.ExecuteAction({ Kind: 'navigate', Url: url }, options);
  }

  async ExecuteAction(action: RemoteBrowserAction, options?: CallOptions): Promise<RemoteBrowserActionResult> {
    const result = await this.ExecuteToolAction(action, options);
    if (isReadAction(action)) return result;
    const Summary = result.Detail?.split('\n', 1)[0] ?? '';
    this.#core.events.Publish({ Type: 'action', Kind: action.Kind, Success: result.Success, Summary });
    return result;
  }

  async ExecuteToolAction(action: RemoteBrowserAction, options?: CallOptions): Promise<RemoteBrowserActionResult> {
    const { arbiter } = this.#core;
    const reads = isReadAction(action);
    const permission = reads ? arbiter.readerSignal() : arbiter.agentSignal();
    const progress = { started: false };
    const work = (turn: Turn) => {
      progress.started = true;
      const perform = () => this.#browser.ExecuteAction(action, turn);
      return reads ? perform() : this.#core.asAgent(perform);
    };
    const result = await this.#queue.run(permission, options?.Signal, work).catch((error: unknown) => {
      const interrupted = progress.started && !reads && (permission.aborted || options?.Signal?.aborted);
      const outcome = interrupted ? 'Interrupted, possibly part-way through. ' : '';
      return { Success: false, CurrentUrl: this.GetCurrentUrl(), Detail: outcome + messageOf(error) };
    });
    return this.Redact(result);
  }

  RunComputerUseGoal(goal: string, options?: GoalOptions): Promise<RemoteBrowserGoalResult> {
    return this.Goals.Achieve(goal, { ...options, PreferredStrategy: 'ComputerUse' });
  }

  async InvokeNativeAIControl(intent: string, options?: NativeTaskOptions): Promise<RemoteBrowserActionResult> {
    this.#require('NativeAIControl');
    const { Success, CurrentUrl, Detail } = await this.Goals.Achieve(intent, {
      ...options,
      PreferredStrategy: 'NativeAI',
    });
    return { Success, CurrentUrl, Detail };
  }

  /** Says whether it was routed. With a `participantID`, only that person's holding the floor counts. */
  RouteHumanInput(input: RemoteBrowserHumanInput, participantID?: string): boolean {
    const { arbiter } = this.#core;
    const turn = arbiter.humanTurn(participantID);
    if (!turn) return false;
    arbiter.noteActivity();
    this.#browser.RouteHumanInput(input, turn);
    if (participantID && arbiter.floor.Away.length > 0) arbiter.apply({ Kind: 'return', ParticipantID: participantID });
    return true;
  }

  inputDelivered(): Promise<void> {
    return this.#browser.InputDelivered();
  }

  RequestHelp(reason: string): string {
    const { arbiter, attendance } = this.#core;
    const refusal = arbiter.apply({ Kind: 'help', Reason: this.Redact(reason) });
    if (refusal) throw new WheelhouseError('refused', refusal);
    const { Holder } = arbiter.floor;
    const then = 'You will be told when the wheel is back, and what they did.';
    if (Holder) return `${describeHuman(Holder)} has the wheel and can see your reason. ${then}`;
    return attendance.people.some(({ Role }) => Role !== 'Agent' && Role !== 'Viewer')
      ? `Everyone watching can see your reason. Wait for a person to take the wheel. ${then}`
      : `Your reason is shown, but nobody who could take the wheel is connected yet. Ask the user to open their link. ${then}`;
  }

  RecordToolCall(call: Parameters<SessionServices['RecordToolCall']>[0]): void {
    this.#core.events.Publish({ Type: 'tool', ...call });
  }

  Redact<T>(value: T): T {
    return this.#core.secrets.Redact(value);
  }

  GetCurrentUrl(): string {
    const { page } = this.#core;
    return this.Redact(page.isPrivate ? page.seenBy().CurrentUrl : this.#browser.GetCurrentUrl());
  }

  CaptureScreenshot(): Promise<string> {
    return this.#read(() => this.#browser.CaptureScreenshot());
  }

  async GetSelectionText(): Promise<string> {
    return this.Redact(await this.#read(() => this.#browser.GetSelectionText()));
  }

  /** A driver's own endpoint would bypass the arbiter, so it is never given out. */
  GetCdpEndpoint(): string {
    const endpoint = this.#owner.cdpEndpoint();
    if (endpoint) {
      this.cdp.requireAvailable();
      return endpoint;
    }
    throw this.#core.unsupported(
      'RawCdpControl',
      'No arbitrated CDP endpoint is served. Start a gateway on this engine.',
    );
  }

  async GetLiveViewUrl(): Promise<string> {
    this.#require('LiveView');
    return this.#owner.liveViewUrl() ?? this.#browser.GetLiveViewUrl();
  }

  vendorLiveViewUrl(): Promise<string> {
    return this.#browser.GetLiveViewUrl();
  }

  async StartScreencast(sink: ScreencastSink, options?: ScreencastOptions): Promise<void> {
    this.#require('ScreenStreaming');
    this.#core.arbiter.lifetime.throwIfAborted();
    await this.#screencast.add(sink, options);
  }

  /** Stops one sink, or all of them. */
  StopScreencast(sink?: ScreencastSink): Promise<void> {
    return this.#screencast.remove(sink);
  }

  Subscribe(listener: SessionEventListener): () => void {
    return this.#core.events.Subscribe(listener);
  }

  async Close(): Promise<void> {
    await this.#owner.end();
  }

  #follow({ change, floor, who, turn }: FloorChange): void {
    this.#screencast.keepPrivateTo(floor.PrivateTo?.ParticipantID);
    if (turn) this.#browser.BeginTurn(turn);
    // A dropped connection never sends its releases, and what was begun in private must end there.
    const breaks = change === 'away' || change === 'covered' || change === 'uncovered';
    const holderTurn = breaks && this.#core.arbiter.humanTurn(who?.ParticipantID);
    if (holderTurn) this.#browser.RouteHumanInput({ Kind: 'release' }, holderTurn);
  }

  #require(feature: RemoteBrowserFeature): void {
    requireFeature(this.#core.provider.SupportedFeaturesObject, feature, this.#core.provider.Name);
  }

  #read<T>(work: () => Promise<T>): Promise<T> {
    return this.#queue.run(this.#core.arbiter.readerSignal(), undefined, work);
  }
}
