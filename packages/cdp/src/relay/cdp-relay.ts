import {
  BY_AGENT,
  WheelhouseError,
  ignore,
  jsonOr,
  maskStrings,
  messageOf,
  type CdpGate,
  type CdpPeer,
} from '@wheelhouse/base';
import type { Protocol } from 'puppeteer-core';
import { z } from 'zod';
import type { CDPSession } from '../browser/connection.ts';
import type { Browser } from '../context/browser.ts';
import { BLOCKING_SETTINGS, installsLibrary, isRead, isSetup, makeSafe, type Params } from './command-rules.ts';

const MAX_PENDING_COMMANDS = 10_000;
/** Replies that are mostly Base64, in which a short secret would turn up by chance. */
const PICTURES = /^(Page\.(captureScreenshot|printToPDF|screencastFrame)|IO\.read)$/;

const commandSchema = z.object({
  id: z.int(),
  method: z.string().max(200),
  params: z.record(z.string(), z.unknown()).nullish(),
  sessionId: z.string().nullish(),
});

/**
 * One CDP client's way into the browser. It has a browser-level session of its own, so that nothing it enables or
 * detaches touches ours, and it sees only the targets that belong to the session.
 */
export class CdpRelay implements CdpPeer {
  readonly #targets = new Map<string, ClientTarget>();
  readonly #root: ClientTarget;
  readonly #foreign = new Set<string>();
  /** Commands that wait until the agent has control again. */
  readonly #deferred: (() => void)[] = [];
  /** Checking a command may take a moment, and a later one must not overtake it. */
  #admitted: Promise<unknown> = Promise.resolve();
  #pending = 0;
  #suspended = false;
  #closed = false;

  private constructor(
    private readonly browser: Browser,
    root: CDPSession,
    private readonly client: CdpPeer,
    private readonly gate: CdpGate,
    private readonly onClosed: () => void,
  ) {
    this.#suspended = gate.Turn().Signal.aborted;
    this.#root = this.#adopt(root, undefined);
    gate.Follow?.(() => this.followFloor());
  }

  static async open(browser: Browser, client: CdpPeer, gate: CdpGate, onClosed: () => void): Promise<CdpRelay> {
    const { sessionId } = await browser.tabs.connection.send('Target.attachToBrowserTarget');
    const root = browser.tabs.connection.session(sessionId);
    if (!root) throw new WheelhouseError('unavailable', 'This browser does not take a second client.');
    return new CdpRelay(browser, root, client, gate, onClosed);
  }

  Send(message: string): void {
    const { data: command } = commandSchema.safeParse(jsonOr(undefined, message));
    if (!command)
      return this.#tell({ error: { code: -32600, message: 'Send one JSON object, with an id and a method.' } });
    if (this.#pending >= MAX_PENDING_COMMANDS)
      return this.Close(`${MAX_PENDING_COMMANDS} commands were waiting for replies.`);
    const { id, method } = command;
    const sessionId = command.sessionId || undefined;
    this.#pending++;
    // The reply is wrapped in an object, so that the next command waits only until this one has been sent.
    const sent = this.#admitted.then(() => this.#admit(sessionId, method, command.params ?? {}));
    this.#admitted = sent.catch(ignore);
    void sent
      .then(({ reply }) => reply)
      .then(
        (result) => this.#tell({ id, result: this.#shown(method, result), sessionId }),
        (error: unknown) => this.#tell({ id, error: this.#describe(method, error), sessionId }),
      )
      .finally(() => {
        this.#pending--;
        if (method === 'Browser.close') this.Close('The client has closed its connection. The session goes on.');
      });
  }

  Close(reason: string): void {
    if (this.#closed) return;
    this.#closed = true;
    for (const target of this.#targets.values()) target.releaseHeld();
    // Chrome drops the client's other sessions, and all that they had enabled, with this one.
    this.browser.tabs.connection.send('Target.detachFromTarget', { sessionId: this.#root.session.id() }).catch(ignore);
    this.onClosed();
    this.client.Close(reason);
  }

  /** Call when the floor has changed hands. */
  followFloor(): void {
    const suspended = this.gate.Turn().Signal.aborted;
    if (suspended === this.#suspended) return;
    this.#suspended = suspended;
    for (const target of this.#targets.values()) target[suspended ? 'suspend' : 'restore']();
    if (!suspended) for (const send of this.#deferred.splice(0)) send();
  }

  async #admit(sessionId: string | undefined, method: string, given: Params): Promise<{ reply: unknown }> {
    const target = sessionId === undefined ? this.#root : this.#targets.get(sessionId);
    if (!target || this.#closed) throw new Error('Session with given id not found.');
    if (method === 'Browser.close') return { reply: {} };
    if (typeof given.targetId === 'string') await this.#requireOwn(given.targetId);
    this.followFloor();
    const waits =
      this.#suspended &&
      ((target.isNew && isSetup(method) && !isRead(method, given)) || installsLibrary(method, given));
    const send = () => this.#send(target, method, given);
    if (!waits) return send();
    return { reply: new Promise((resolve) => this.#deferred.push(() => resolve(send().then(({ reply }) => reply)))) };
  }

  async #send(target: ClientTarget, method: string, given: Params): Promise<{ reply: unknown }> {
    const requireTurn = () => isRead(method, given) || this.gate.Turn().Signal.throwIfAborted();
    requireTurn();
    const command = await makeSafe(this.browser, method, given);
    if ('reply' in command) return command;
    requireTurn();
    if (!isRead(method, given)) this.browser.privateTurn.expire();
    return { reply: target.relay(method, command.params) };
  }

  async #requireOwn(targetId: string): Promise<void> {
    if (!this.browser.tabs.sharing) return;
    const { targetInfo } = await this.browser.tabs.connection.send('Target.getTargetInfo', { targetId });
    if (!this.#isOwn(targetInfo)) throw new Error('No target with given id found');
  }

  #isOwn(info: Protocol.Target.TargetInfo): boolean {
    return info.type === 'browser' || this.browser.tabs.owns(info);
  }

  #adopt(session: CDPSession, sessionId: string | undefined): ClientTarget {
    const target = new ClientTarget(session);
    target.isNew = this.#suspended;
    this.#targets.set(session.id(), target);
    (session as unknown as { on(all: '*', listener: (method: unknown, params: Params) => void): void }).on(
      '*',
      (method, params) => {
        if (typeof method === 'string' && this.#passes(target, method, params))
          this.#tell({ method, params: this.#shown(method, params), sessionId });
      },
    );
    return target;
  }

  #passes(parent: ClientTarget, method: string, params: Params): boolean {
    if (method === 'Debugger.paused' && this.#suspended) parent.send('Debugger.resume').catch(ignore);
    if (!method.startsWith('Target.')) return true;
    const { targetInfo, targetId, sessionId } = params as Partial<
      Protocol.Target.AttachedToTargetEvent & { targetId: string }
    >;
    const isOwn = targetInfo ? this.#isOwn(targetInfo) : !this.#foreign.has(targetId ?? '');
    if (targetInfo && !isOwn) this.#foreign.add(targetInfo.targetId);
    if (method === 'Target.detachedFromTarget') return this.#targets.delete(sessionId ?? '');
    const child = method === 'Target.attachedToTarget' && this.browser.tabs.connection.session(sessionId ?? '');
    if (!child) return isOwn;
    if (!isOwn || this.#suspended) child.send('Runtime.runIfWaitingForDebugger').catch(ignore);
    if (isOwn) this.#adopt(child, child.id());
    else parent.send('Target.detachFromTarget', { sessionId }).catch(ignore);
    return isOwn;
  }

  #shown(method: string, data: unknown): unknown {
    if (method === 'Target.getTargets') {
      const { targetInfos } = data as Protocol.Target.GetTargetsResponse;
      data = { targetInfos: targetInfos.filter((info) => this.#isOwn(info)) };
    }
    const { Secrets } = this.browser.context;
    if (PICTURES.test(method) || Secrets.Fingerprints.length === 0) return data;
    // What the client itself typed is its own to read back.
    return maskStrings(
      data,
      (text) => Secrets.Redact(text, ({ typedBy }) => typedBy !== BY_AGENT),
      /^(id|type|\w+Id)$/,
    );
  }

  /** Clients tell errors apart by Chrome's own words. */
  #describe(method: string, error: unknown): { code: number; message: string } {
    if (error instanceof WheelhouseError) this.gate.OnRefused(method, error.message);
    const message = (error as { originalMessage?: string }).originalMessage || messageOf(error);
    return { code: message.endsWith("wasn't found") ? -32601 : -32000, message };
  }

  #tell(message: object): void {
    if (!this.#closed) this.client.Send(JSON.stringify(message));
  }
}

type Send = (method: string, params: Params, options: { timeout: number }) => Promise<unknown>;

/** One target that a client has attached to, with the settings and pressed keys to undo when a person takes over. */
export class ClientTarget {
  /** It appeared while a person was driving, so the client has yet to set it up. */
  isNew = false;
  readonly #settings = new Map<string, Params>();
  readonly #releases = new Map<string, [method: string, params: Params]>();

  constructor(readonly session: CDPSession) {}

  /** The client has deadlines of its own. */
  send(method: string, params: Params = {}): Promise<unknown> {
    return (this.session.send as Send).call(this.session, method, params, { timeout: 0 });
  }

  /** Sends a command of the client's. */
  relay(method: string, params: Params): Promise<unknown> {
    if (BLOCKING_SETTINGS[method]) this.#settings.set(method, params);
    if (method.endsWith('.disable')) this.#settings.delete(method.replace(/disable$/, 'enable'));
    if (method.startsWith('Input.dispatch')) this.#notePressed(method, params);
    return this.send(method, params);
  }

  releaseHeld(): void {
    if (this.#releases.size > 0) this.send('Input.cancelDragging').catch(ignore);
    for (const [method, params] of this.#releases.values()) this.send(method, params).catch(ignore);
    this.#releases.clear();
  }

  suspend(): void {
    this.releaseHeld();
    for (const setting of this.#settings.keys())
      for (const undo of BLOCKING_SETTINGS[setting] ?? []) this.send(...undo).catch(ignore);
    this.send('Runtime.runIfWaitingForDebugger').catch(ignore);
  }

  restore(): void {
    this.isNew = false;
    for (const [method, params] of this.#settings) {
      const again: Parameters<ClientTarget['send']> =
        method === 'Debugger.enable' ? ['Debugger.setSkipAllPauses', { skip: false }] : [method, params];
      this.send(...again).catch(ignore);
    }
  }

  #notePressed(method: string, { type, key, code, windowsVirtualKeyCode, button, x, y }: Params): void {
    const name = JSON.stringify([method, code ?? key, button]);
    if (type === 'keyDown' || type === 'rawKeyDown')
      this.#releases.set(name, [method, { type: 'keyUp', key, code, windowsVirtualKeyCode }]);
    if (type === 'mousePressed')
      this.#releases.set(name, [method, { type: 'mouseReleased', button, x, y, clickCount: 0 }]);
    if (type === 'touchStart') this.#releases.set(name, [method, { type: 'touchCancel', touchPoints: [] }]);
    if (type === 'keyUp' || type === 'mouseReleased' || type === 'touchEnd' || type === 'touchCancel')
      this.#releases.delete(name);
  }
}
