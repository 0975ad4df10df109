import type { RemoteBrowserAction } from '../actions/actions.ts';
import type { RemoteBrowserHumanInput } from '../actions/human-input.ts';
import type { ScreencastOptions, ScreencastSink } from '../browser/screencast.ts';
import type { ApprovalMode, LiveControl } from '../control/approvals.ts';
import type { CallOptions, Turn } from '../control/floor.ts';
import type { ActOptions, GoalOptions, GoalState, RemoteBrowserGoalResult } from '../goals/goal.ts';
import type { Message } from '../results/message.ts';
import type { ActionReport, RemoteBrowserActionResult } from '../results/report.ts';
import type { AuthBinding } from '../secrets/auth.ts';
import type { SessionEventListener } from './events.ts';

/** One end of a conversation in the DevTools protocol. Each message is one JSON text. */
export interface CdpPeer {
  Send(message: string): void;
  Close(reason: string): void;
}

/** What a driver needs of the arbiter to relay a client's commands. */
export interface CdpGate {
  /** The agent's turn as it is now. Its signal has aborted already while it may only read. */
  Turn(): Turn;
  /** Calls the listener whenever that may have changed, for as long as the client is connected. */
  Follow?(listener: () => void): void;
  OnRefused(method: string, reason: string): void;
}

export type NativeTaskOptions = Pick<GoalOptions, 'StartUrl' | 'MaxSteps' | 'OnProgress' | 'Signal'>;

/** What a driver's session and the gated one have in common: nothing here touches the page. */
interface ObservableBrowser {
  GetCurrentUrl(): string;
  /** A PNG of the viewport, in base64. Where that would be longer than `maxLength`, a JPEG. */
  CaptureScreenshot(maxLength?: number): Promise<string>;
  GetSelectionText(): Promise<string>;
  GetLiveViewUrl(): Promise<string>;
  StartScreencast(sink: ScreencastSink, options?: ScreencastOptions): Promise<void>;
  StopScreencast(): Promise<void>;
  Close(): Promise<void>;
}

/** A session's goals, of which one runs at a time. */
export interface SessionGoals {
  /** Resolves once it has begun, and throws if it cannot. The text may be left out when resuming. */
  Start(goal: string | undefined, options?: GoalOptions): Promise<GoalState>;
  /** Runs one to its end. It never throws: a goal that cannot begin ends as an error. */
  Achieve(goal: string | undefined, options?: GoalOptions): Promise<RemoteBrowserGoalResult>;
  /** Default: the running goal, or else the last one. */
  Get(goalID?: string): GoalState | undefined;
  /** Resolves once it has ended. */
  Result(goalID: string): Promise<RemoteBrowserGoalResult>;
  /** Gives the running goal the fact that it has asked for. False if it has asked for none. */
  Answer(text: string): boolean;
  /** Resolves once it has stopped, to undefined if there is no such goal. Default: the running one. */
  Stop(goalID?: string, reason?: string): Promise<GoalState | undefined>;
}

export interface PerformOptions extends ActOptions, Pick<Turn, 'Reader'> {
  /** Further actions of the same call. Each passes the gate by itself, and no other call's comes between them. */
  Then?: RemoteBrowserAction[];
}

/** What a channel needs of an engine's session, beyond what any browser does. */
export interface SessionServices {
  readonly Goals: SessionGoals;
  readonly SecretLabels: string[];
  readonly Approvals: ApprovalMode;
  /** Returns the function that unsubscribes. */
  Subscribe(listener: SessionEventListener): () => void;
  /** Shows everyone the reason. Says what has come of it so far, or throws if nobody could ever help. */
  RequestHelp(reason: string): Message;
  /** Carries out a tool's action, which `RecordToolCall` then tells of in place of an `action` event. */
  Perform(action: RemoteBrowserAction, options: PerformOptions): Promise<ActionReport>;
  RecordToolCall(name: string, report: ActionReport, durationMs: number): void;
  Redact<T>(value: T): T;
}

/** A live browser as hosts and channels get it: every action passes the arbiter, and all text the redactor. */
export interface IRemoteBrowserSession extends ObservableBrowser, Partial<SessionServices> {
  GetCdpEndpoint(): string;
  Navigate(url: string, options?: CallOptions): Promise<RemoteBrowserActionResult>;
  ExecuteAction(action: RemoteBrowserAction, options?: ActOptions): Promise<RemoteBrowserActionResult>;
  InvokeNativeAIControl(intent: string, options?: NativeTaskOptions): Promise<RemoteBrowserActionResult>;
  RunComputerUseGoal(goal: string, options?: GoalOptions): Promise<RemoteBrowserGoalResult>;
  /** Dropped unless a person holds the floor. */
  RouteHumanInput(input: RemoteBrowserHumanInput): void;
}

/** A live browser as a driver provides it. Only the engine holds one, and it acts only with a turn. */
export interface IRemoteBrowserDriverSession extends ObservableBrowser {
  /** What this browser cannot do or enforce that one would expect, in sentences. */
  readonly Limits?: readonly string[];
  /** Never called: a browser's own endpoint would bypass the arbiter. */
  GetCdpEndpoint?(): string;
  ExecuteAction(action: RemoteBrowserAction, turn: Turn): Promise<ActionReport | RemoteBrowserActionResult>;
  InvokeNativeAIControl(intent: string, turn: Turn, options?: NativeTaskOptions): Promise<RemoteBrowserActionResult>;
  /** The control that a request for approval is about: what `next` would activate, or else what the words name. */
  FindControl?(words: string, next: RemoteBrowserAction | undefined, turn: Turn): Promise<LiveControl | undefined>;
  /** Keeps the order of calls. Throws at once for input that it cannot send, such as an unknown key. */
  RouteHumanInput(input: RemoteBrowserHumanInput, turn: Turn): void;
  /** The floor has changed hands, and this is the new holder's turn. Nothing may stay pressed. */
  BeginTurn?(turn: Turn): void;
  /** The page has become private to this participant, or is no longer. Until then, it need not hide their own typing. */
  SetPrivate?(participantID: string | undefined): void;
  /** Resolves once the page has had all the input that was routed, or has stalled. */
  InputDelivered?(): Promise<void>;
  /** Connects a CDP client to the browser, behind the gate. Resolves to the browser's end. */
  OpenCdp?(client: CdpPeer, gate: CdpGate): Promise<CdpPeer>;
  /** Adds to the session's `Auth`. These apply beside whatever else covers their domains. */
  AddAuth?(bindings: readonly AuthBinding[]): Promise<void>;
}
