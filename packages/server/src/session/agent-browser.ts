import {
  childController,
  inWordsOf,
  messageOf,
  reportOf,
  toActionResult,
  type ActionReport,
  type CallOptions,
  type GoalBrowser,
  type RemoteBrowserAction,
  type RemoteBrowserActionResult,
  type Viewport,
} from '@wheelhouse/base';
import type { Session } from './session.ts';

/** A session's browser as a goal is lent it, until `lease` aborts. It is a reader of its own, and cannot be closed. */
export class AgentBrowser implements GoalBrowser {
  readonly #session: Session;
  readonly #lease: AbortSignal | undefined;
  readonly #writtenAt: number;

  constructor(session: Session, lease?: AbortSignal, writtenAt = Infinity) {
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

  CaptureScreenshot(): Promise<string> {
    return this.#session.read((browser) => browser.CaptureScreenshot());
  }

  async Act(action: RemoteBrowserAction, options?: CallOptions): Promise<ActionReport> {
    const lease = this.#lease;
    if (!lease) return this.#session.act(action, options);
    if (lease.aborted) return reportOf(false, messageOf(lease.reason));
    const call = childController(lease, options?.Signal);
    return this.#session.act(action, { Signal: call.signal, Reader: this }).finally(() => call.abort('ended'));
  }

  async ExecuteAction(action: RemoteBrowserAction, options?: CallOptions): Promise<RemoteBrowserActionResult> {
    return toActionResult(await this.Act(action, options));
  }
}
