import { BINDING, BRIDGE_TEXT, SIGNAL, type PageReport } from '../protocol.ts';
import { rememberShadowRoot } from './tree.ts';

let bridge: Node | undefined;

/**
 * Takes the node that the main-world script has just left in the document. An event could not bring it: none is heard
 * in a popup while its opener is still inside `window.open`.
 */
export function takeBridge(): void {
  const node = [...document.childNodes].find((child) => child instanceof Comment && child.data === BRIDGE_TEXT);
  if (!node) return;
  node.remove();
  bridge = node;
  node.addEventListener(SIGNAL.closedRoot, () => rememberShadowRoot(node.getRootNode()));
}

export const onSignal = (name: string, listener: (event: Event) => void): void =>
  bridge?.addEventListener(name, listener);

/** False in a sandboxed frame, where no timer or listener of ours runs either. */
export const pageRunsScripts = (): boolean => signal(SIGNAL.isListening);

/** Sends a signal to the main world, and returns its answer if it is a question. */
export function signal(name: string, target: EventTarget | undefined = liveBridge()): boolean {
  return target !== undefined && !target.dispatchEvent(new Event(name, { cancelable: true }));
}

/** A popup's first real document reuses the blank one's window, so the node must be moved over to get events. */
export function liveBridge(): Node | undefined {
  return bridge && bridge.ownerDocument !== document ? document.adoptNode(bridge) : bridge;
}

export function report(event: PageReport): void {
  (Reflect.get(globalThis, BINDING) as (payload: string) => void)(JSON.stringify(event));
}

export function dispatchChange(field: Element): void {
  field.dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
}

/** Says whether the page's own paste handlers took the text. */
export function dispatchPaste(field: Element, text: string): boolean {
  const clipboardData = new DataTransfer();
  clipboardData.setData('text/plain', text);
  const options = { clipboardData, bubbles: true, cancelable: true, composed: true };
  return !field.dispatchEvent(new ClipboardEvent('paste', options));
}
