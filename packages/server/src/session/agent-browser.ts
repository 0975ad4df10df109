import {
  childController,
  inWordsOf,
  messageOf,
  reportOf,
  toActionResult,
  type ActOptions,
  type ActionReport,
  type ApprovalMode,
  type ApprovalOptions,
  type ConfirmOptions,
  type ConfirmationAnswer,
  type GoalBrowser,
  type RemoteBrowserAction,
  type RemoteBrowserActionResult,
  type Viewport,
} from '@wheelhouse/base';
import type { Session } from './session.ts';

/** A goal's hold on a browser, until its signal aborts. */
interface Lease extends Pick<ApprovalOptions, 'Confirm' | 'GoalID'> {
  Signal: AbortSignal;
}

/** A session's browser as a goal is lent it. It is a reader of its own, and cannot be closed. */
export class AgentBrowser implements GoalBrowser {
  readonly #session: Session;
  readonly #lease: Lease | undefined;
  readonly #writtenAt: number;

  constructor(session: Session, lease?: Lease, writtenAt = Infinity) {
    this.#writtenAt = writtenAt;
    this.#session = session;
    this.#lease = lease;
  }

  get Viewport(): Viewport {
    return this.#session.viewport;
  }

  get SecretLabels(): string[] {
    return this.#session.secrets.Labels;
  }

  Redact<T>(value: T): T {
    // For a model's words and a goal's. A report needs none, and would lose what was spared in it.
    return this.#session.secrets.Redact(value, inWordsOf(this.#writtenAt));
  }

  GetCurrentUrl(): string {
    return this.#session.url;
  }

  CaptureScreenshot(maxLength?: number): Promise<string> {
    return this.#session.read((browser) => browser.CaptureScreenshot(maxLength));
  }

  async Act(action: RemoteBrowserAction, options?: ActOptions): Promise<ActionReport> {
    const lease = this.#lease;
    if (!lease) return this.#session.act(action, options);
    if (lease.Signal.aborted) return reportOf(false, messageOf(lease.Signal.reason));
    const call = childController(lease.Signal, options?.Signal);
    const leased = { AsksApproval: true, ...options, ...lease, Signal: call.signal, Reader: this };
    return this.#session.act(action, leased).finally(() => call.abort('ended'));
  }

  get Approvals(): ApprovalMode {
    return this.#session.approvals.setting.mode;
  }

  Confirm(reason: string, options?: ConfirmOptions): Promise<ConfirmationAnswer> {
    return this.#session.confirm(this.Redact(reason), { AsksApproval: true, ...options, ...this.#lease });
  }

  async ExecuteAction(action: RemoteBrowserAction, options?: ActOptions): Promise<RemoteBrowserActionResult> {
    return toActionResult(await this.Act(action, options));
  }
}
