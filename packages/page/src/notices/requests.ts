// Passes on what the page asks of the browser: permissions, the clipboard, and other programs.
import type { BrowserRequest } from '@wheelhouse/base';
import { allRoots } from '../dom/tree.ts';
import { textCopiedBy } from '../holder/status.ts';
import { afterListeners, person } from '../holder/steps.ts';
import { rawValueOf } from '../masking/fields.ts';
import { SIGNAL } from '../protocol.ts';
import { isMasked } from '../semantics/sensitive.ts';
import { isProgramAddress } from './addresses.ts';
import { MAX_RAW_LENGTH, announce } from './announce.ts';

/** A masked field's value is never told, though it need not be a secret that the server knows. */
function quotable(text: string): string | undefined {
  const isIn = (field: Element) => isMasked(field) && rawValueOf(field) !== '' && text.includes(rawValueOf(field));
  const isHidden = text === '' || allRoots().some((root) => [...root.querySelectorAll('input,textarea')].some(isIn));
  return isHidden ? undefined : text.slice(0, MAX_RAW_LENGTH);
}

/** What a person copies is theirs. */
function noteCopy(text: string): void {
  if (!person.actedLast) announce({ kind: 'page', topic: 'copied', text: quotable(text) });
}

/** The page can send this event too. The server checks the request's name. */
function onAsked(event: Event): void {
  const { detail } = event as CustomEvent<unknown>;
  const [, request, answer, text = ''] =
    (typeof detail === 'string' && /^([a-z-]{1,30}) (true|false) (.*)$/s.exec(detail)) || [];
  const given = answer === 'true';
  if (request === 'copy' && given) return noteCopy(text);
  const quoted = person.actedLast ? undefined : quotable(text);
  if (request) announce({ kind: 'page', topic: 'request', request: request as BrowserRequest, given, text: quoted });
}

function onCopy(event: ClipboardEvent): void {
  if (!event.isTrusted) return;
  afterListeners(event, () => {
    const text = textCopiedBy(event);
    if (text) noteCopy(text);
  });
}

const noteProgram = (url: string) => announce({ kind: 'page', topic: 'program', url: url.slice(0, MAX_RAW_LENGTH) });

/** A link may open in another tab or frame, whose document would not be asked first. */
function onLinkClick(event: MouseEvent): void {
  const link = event.composedPath().find((stop) => stop instanceof HTMLAnchorElement);
  if (!link || event.button > 1 || !isProgramAddress(link.href)) return;
  afterListeners(event, () => {
    if (event.defaultPrevented) return;
    event.preventDefault();
    noteProgram(link.href);
  });
}

/** Called again for each action, since `document.open` drops a window's listeners. */
export function listenForRequests(): void {
  addEventListener(SIGNAL.asked, onAsked, true);
  addEventListener('copy', onCopy, true);
  addEventListener('cut', onCopy, true);
  addEventListener('click', onLinkClick, true);
  addEventListener('auxclick', onLinkClick, true);
}

/** Chrome would ask whether to open the program, in a dialog that nothing can close and that takes all of the tab's input. */
export function keepOutPrograms(): void {
  (window as { navigation?: EventTarget }).navigation?.addEventListener('navigate', (event) => {
    const { url } = (event as Event & { destination: { url: string } }).destination;
    if (!event.isTrusted || !isProgramAddress(url)) return;
    event.preventDefault();
    noteProgram(url);
  });
  // No event comes before a frame's first load, so a policy stops that. It outlasts the element that set it.
  const create = (name: string) => document.createElementNS('http://www.w3.org/1999/xhtml', name);
  const [root, head, policy] = [create('html'), create('head'), create('meta')];
  policy.setAttribute('http-equiv', 'Content-Security-Policy');
  policy.setAttribute('content', 'frame-src * http: https: data: blob: filesystem:');
  if (document.firstElementChild) document.querySelector('head')?.append(policy);
  else document.appendChild(root).appendChild(head).append(policy);
  policy.remove();
  root.remove();
}
