import { SIGNAL } from '../../protocol.ts';
import { rememberShadowRoot } from './flat-tree.ts';

let courier: EventTarget | undefined;

/** Must run before the main-world script, which offers its courier once. */
export function awaitMainWorld(): void {
  const accept = (event: Event) => {
    const node = (event as FocusEvent).relatedTarget;
    if (!(node instanceof Node)) return;
    courier = node;
    node.addEventListener(SIGNAL.closedRoot, () => rememberShadowRoot(node.getRootNode()));
  };
  window.addEventListener(SIGNAL.handshake, accept, { once: true });
}

/** False in a sandboxed frame, where no timer or listener of ours runs either. */
export const pageRunsScripts = (): boolean => courier !== undefined;

/** Sends a signal to the main world, and returns its answer if it is a question. */
export function signal(name: string, target = courier): boolean {
  return target !== undefined && !target.dispatchEvent(new Event(name, { cancelable: true }));
}
