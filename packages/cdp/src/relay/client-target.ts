import { ignore, type CDPSession } from '../browser/connection.ts';
import { FREEZERS, type Params } from './command-rules.ts';

type Send = (method: string, params: Params, options: { timeout: number }) => Promise<unknown>;

/** One target that a client has attached to, with what the client has done to it that a person must not inherit. */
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
    if (FREEZERS[method]) this.#settings.set(method, params);
    if (method.endsWith('.disable')) this.#settings.delete(method.replace(/disable$/, 'enable'));
    if (method.startsWith('Input.dispatch')) this.#notePressed(method, params);
    return this.send(method, params);
  }

  letGo(): void {
    if (this.#releases.size > 0) this.send('Input.cancelDragging').catch(ignore);
    for (const [method, params] of this.#releases.values()) this.send(method, params).catch(ignore);
    this.#releases.clear();
  }

  suspend(): void {
    this.letGo();
    for (const setting of this.#settings.keys())
      for (const undo of FREEZERS[setting] ?? []) this.send(...undo).catch(ignore);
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
