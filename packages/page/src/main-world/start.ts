// Notices what an isolated world cannot: the page's timers, requests, listeners and closed shadow roots.
// It holds no secrets, and a page that breaks it only makes settling less exact.
import { BRIDGE_TEXT, SIGNAL } from '../protocol.ts';
import { listenForDraggedFiles } from './dragged-files.ts';
import { replaceFilePickers } from './file-pickers.ts';
import { trackCanvases, trackSmoothScrolls } from './drawing.ts';
import { trackDocuments } from './documents.ts';
import { answerForEditors } from './editor-models.ts';
import { apply, dispatch, listen, answerYes, wrap, wrapSetter } from './natives.ts';
import { watchRequests } from './permissions.ts';
import {
  beginWatch,
  attributeToAction,
  endWatch,
  expectScripts,
  isAnimating,
  isBusy,
  isCausedByAction,
  listenForEntryPoints,
  noteLoadListener,
  trackRequests,
  trackTimers,
} from './tracking.ts';

/* oxlint-disable typescript/unbound-method -- each is called through `apply` */
const { appendChild, removeChild } = Node.prototype;
/* oxlint-enable typescript/unbound-method */
const NativeEvent = Event;
const NativeElement = Element;
const bridge = document.createComment(BRIDGE_TEXT);

listen(bridge, SIGNAL.begin, beginWatch);
listen(bridge, SIGNAL.attribute, attributeToAction);
listen(bridge, SIGNAL.expectScripts, expectScripts);
listen(bridge, SIGNAL.end, endWatch);
listen(bridge, SIGNAL.isBusy, (event) => isBusy() && answerYes(event));
listen(bridge, SIGNAL.isCaused, (event) => isCausedByAction() && answerYes(event));
listen(bridge, SIGNAL.isAnimating, (event) => isAnimating() && answerYes(event));
listen(bridge, SIGNAL.isListening, answerYes);
// The isolated world's script runs next, and takes it out again.
apply(appendChild, document, [bridge]);

// No event can carry a closed root out, but the bridge can be put inside one and asked where it is.
wrap(Element.prototype, 'attachShadow', (original, self, args) => {
  const root = apply(original, self, args) as ShadowRoot;
  if (root.mode === 'closed') {
    apply(appendChild, root, [bridge]);
    dispatch(bridge, new NativeEvent(SIGNAL.closedRoot));
    apply(removeChild, root, [bridge]);
  }
  dispatch(self, new NativeEvent(SIGNAL.shadowRoot, { composed: true }));
  return root;
});

function answerForItself(event: Event): void {
  if (event.eventPhase === NativeEvent.AT_TARGET) answerYes(event);
}

function noteListener(target: unknown, type: unknown): void {
  const clicks =
    type === 'click' ||
    type === 'dblclick' ||
    type === 'mousedown' ||
    type === 'pointerdown' ||
    type === 'mouseup' ||
    type === 'pointerup' ||
    type === 'contextmenu';
  if ((clicks || type === 'drop') && target instanceof NativeElement) {
    listen(target, clicks ? SIGNAL.takesClicks : SIGNAL.takesDrops, answerForItself);
    listen(target, SIGNAL.takesPointer, answerForItself);
    if (type === 'dblclick') listen(target, SIGNAL.takesDoubleClicks, answerForItself);
  }
  // Only a framework that listens for every event at its root has a use for this one.
  if (type === 'gotpointercapture' && target instanceof NativeElement)
    listen(target, SIGNAL.takesEverything, answerForItself);
}

wrap(EventTarget.prototype, 'addEventListener', (original, self, args) => {
  noteListener(self, args[0]);
  if (args[0] === 'load') noteLoadListener(self);
  return apply(original, self, args);
});

for (const prototype of [HTMLElement.prototype, SVGElement.prototype]) {
  for (const type of ['click', 'dblclick', 'mousedown', 'drop']) {
    wrapSetter(prototype, `on${type}`, (original, self, args) => {
      if (args[0]) noteListener(self, type);
      return apply(original, self, args);
    });
  }
}

for (const prototype of [HTMLInputElement.prototype, HTMLTextAreaElement.prototype]) {
  wrapSetter(prototype, 'value', (original, self, args) => {
    apply(original, self, args);
    dispatch(self, new NativeEvent(SIGNAL.valueSet, { composed: true }));
  });
}

listenForDraggedFiles(bridge);
replaceFilePickers();
answerForEditors();
listenForEntryPoints();
trackTimers();
trackRequests();
trackCanvases();
trackSmoothScrolls();
watchRequests();
trackDocuments(bridge);
