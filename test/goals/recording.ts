import { expect } from 'vitest';
import { SENT, useBrowser } from './setting.ts';

const BRIEFLY = { BrowserConfig: { ActionTimeoutMs: 100 } };

export const outcomes = ({ Replay }) => Replay.Steps.map(({ Outcome }) => Outcome);

export function useRecording() {
  const setting = useBrowser();
  /** Replays a trace, with this page at its start address. */
  function replayOn(trace, html, options = {}, engine) {
    setting.site.routes[new URL(trace.StartUrl).pathname] = html;
    setting.site.requests.length = setting.model.requests.length = 0;
    return setting.lend(engine).Replay(trace, { ...BRIEFLY, ...options });
  }
  /** Records a run on a page. `replay` then runs its trace, on another version of the page if one is given. */
  async function record(html, controller, params = {}, script = {}) {
    const url = setting.page(html, SENT);
    setting.model.script({ controller, ...script });
    const result = await setting.run(url, params);
    expect(result.Trace, JSON.stringify([result.Detail, result.Steps.map(({ Error }) => Error)])).toBeDefined();
    const trace = JSON.parse(JSON.stringify(result.Trace));
    return { url, trace, replay: (changed = html, options, engine) => replayOn(trace, changed, options, engine) };
  }
  const sent = () => setting.site.requests.filter((url) => url.startsWith('/sent'));
  return { setting, record, replayOn, sent };
}
