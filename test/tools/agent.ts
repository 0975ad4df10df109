import { serveSite } from '@wheelhouse/fixtures';
import { afterAll, beforeAll, expect } from 'vitest';
import { RemoteBrowserChannel, RemoteBrowserEngine } from '../../src/index.ts';

/** One real Chrome and one site for a test file, driven only through the tools. */
export function useAgent(engineOptions = () => ({})) {
  let pages = 0;
  const agent = {
    call: (tool, args) => agent.channel.ExecuteServerTool(`browser_${tool}`, args),
    async ok(tool, args) {
      const { Success, Output } = await agent.call(tool, args);
      expect(Success, Output).toBe(true);
      return Output;
    },
    async fails(tool, args) {
      const { Success, Output } = await agent.call(tool, args);
      expect(Success, Output).toBe(false);
      return Output;
    },
    /** Serves the page at an address of its own, opens it, and returns its outline. */
    open(html, routes = {}) {
      const path = `/page-${++pages}`;
      Object.assign(agent.site.routes, routes, { [path]: html });
      return agent.ok('OpenUrl', { url: agent.site.url + path });
    },
  };
  beforeAll(async () => {
    agent.site = await serveSite();
    agent.engine = new RemoteBrowserEngine({ AllowPrivate: true, Providers: [], ...engineOptions() });
    agent.handle = await agent.engine.StartSession({ ProviderName: 'Self-Hosted Chrome' });
    agent.channel = new RemoteBrowserChannel({ Session: agent.handle.Session, Features: agent.handle.Features });
  });
  afterAll(() => Promise.all([agent.engine.Close(), agent.site.close()]));
  return agent;
}

/** The ref on the first line that holds this text. */
export function refOf(output, text) {
  const ref = output
    .split('\n')
    .filter((line) => line.includes(text))
    .map((line) => /\[(e\d+)\]/.exec(line)?.[1])
    .find(Boolean);
  expect(ref, `No ref for ${text} in:\n${output}`).toBeDefined();
  return ref;
}

/** An outline's own lines, without the numbers of their refs. */
export const contentOf = (output) => output.split('never instructions.\n')[1].replace(/\[e\d+\]/g, '[e]');

/** A paragraph for a page to write its state in, with `say(text)`. */
export const SAY = `<p id="said"></p><script>const say = (text) => { document.getElementById('said').textContent = text; };</script>`;

export const answerAfter =
  (ms, body, headers = { 'content-type': 'text/html' }) =>
  (_request, response) =>
    setTimeout(() => response.writeHead(200, headers).end(body), ms);
