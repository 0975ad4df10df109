// Runs in every document, in a world of its own that the page's scripts and CSP cannot touch.
import { pageApi } from './page-api.ts';
import { forgetLabels } from '../semantics/names.ts';
import { watchForDownloads } from '../settling/settle.ts';
import { listenForClicks } from '../targeting/aim.ts';

// A popup's first document hands its window, and with it this world, on to the next one.
if (!Object.hasOwn(globalThis, 'wheelhouse')) {
  listenForClicks();
  watchForDownloads();
  Object.defineProperty(globalThis, 'wheelhouse', {
    value(method: keyof typeof pageApi, ...args: unknown[]): unknown {
      forgetLabels();
      return (pageApi[method] as (...given: unknown[]) => unknown)(...args);
    },
  });
}
(Reflect.get(globalThis, 'wheelhouse') as (method: keyof typeof pageApi) => void)('takeCourier');
