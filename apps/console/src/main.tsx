import './without-eval.ts';
import { defineWheelhouseView } from '@wheelhouse/client';
import { render } from 'preact';
import { AdminPage } from './admin-page.tsx';
import { App } from './session-page.tsx';

defineWheelhouseView();
// Another link to the same session differs only in its fragment, so the browser does not load it by itself.
addEventListener('hashchange', () => location.reload());
// The second click of a double-click would land on whichever button has taken the first one's place.
addEventListener(
  'click',
  (event) => {
    const isDecision = event.target instanceof Element && event.target.closest('aside button');
    if (event.detail > 1 && isDecision) event.stopPropagation();
  },
  { capture: true },
);
render(/\/s\/[^/]+\/?$/.test(location.pathname) ? <App /> : <AdminPage />, document.body);
