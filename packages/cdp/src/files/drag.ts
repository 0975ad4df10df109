import { ignore } from '@wheelhouse/base';
import type { Point } from '@wheelhouse/page';
import type { Protocol } from 'puppeteer-core';
import type { PageDocument } from '../browser/frames.ts';
import type { Tab } from '../browser/tab.ts';
import type { Uploads } from './transfers.ts';

/** The page is shown the files instead. An editor accepts no drag that holds nothing at all. */
const EMPTY_TEXT: Protocol.Input.DragData = { items: [{ mimeType: 'text/plain', data: '' }], dragOperationsMask: 19 };

type DragStep = Protocol.Input.DispatchDragEventRequest['type'];

interface Drag {
  tab: Tab;
  document: PageDocument;
  /** Where the drag enters, in the tab's coordinates. */
  point: Point;
  signal: AbortSignal;
  /** Waits for the browser, for as long as whoever drags will. */
  ask: <T>(work: Promise<T>) => Promise<T>;
  /** Waits for what the page shows to a drag, and may name another place to drop. */
  entered: () => Promise<Point | undefined>;
  dropping?: () => void;
}

/** Drags files in from outside the browser and drops them. Says whether the page took them. */
export async function dragFiles(uploads: Uploads, files: string[], drag: Drag): Promise<boolean> {
  const { tab, document, signal, ask } = drag;
  let { point } = drag;
  const send = (type: DragStep, data = EMPTY_TEXT) =>
    tab.session.send('Input.dispatchDragEvent', { type, ...point, data });
  const step = (type: DragStep) => {
    signal.throwIfAborted();
    return ask(send(type));
  };
  let isHeld = false;
  try {
    await ask(uploads.give(document, await ask(document.call('addCarrier')), files));
    await ask(document.call('beginDrag'));
    isHeld = true;
    await step('dragEnter');
    await step('dragOver');
    point = (await drag.entered()) ?? point;
    // A zone accepts a drag only on the move after the one that enters it.
    await step('dragOver');
    await step('dragOver');
    drag.dropping?.();
    isHeld = signal.aborted;
    await step('drop');
    return await ask(document.call('wasDropTaken'));
  } finally {
    // With no operation allowed, the page sees the drag leave, and takes its overlay down. `dragCancel` tells it nothing.
    if (isHeld) send('drop', { items: [], dragOperationsMask: 0 }).catch(ignore);
    document.call('endDrag').catch(ignore);
  }
}
