import { CdpBrowserAdapter, ComputerUseEngine } from '@wheelhouse/computer-use';
import { serveSite } from '@wheelhouse/fixtures';
import { serveModel } from '@wheelhouse/fixtures/model';
import { afterAll, beforeAll, beforeEach, vi } from 'vitest';

/** A site and a scripted model for a test file, with the SDKs' variables pointing at the model. */
export function useSetting() {
  let pages = 0;
  const setting = {
    /** Serves the page at an address of its own, and returns that. */
    page(html, routes = {}) {
      const path = `/page-${++pages}`;
      Object.assign(setting.site.routes, routes, { [path]: html });
      return setting.site.url + path;
    },
    /** All that any model was sent. */
    prompts: () =>
      setting.model.requests.map(({ system, text, results }) => [system, text, ...results].join('\n')).join('\n'),
  };
  beforeAll(async () => {
    [setting.site, setting.model] = await Promise.all([serveSite(), serveModel()]);
  });
  beforeEach(() => {
    for (const [name, value] of Object.entries({ ...setting.model.env, ANTHROPIC_AUTH_TOKEN: '' }))
      vi.stubEnv(name, value);
    setting.model.script({});
    setting.site.requests.length = 0;
  });
  afterAll(() => Promise.all([setting.site.close(), setting.model.close()]));
  return setting;
}

/** The same, with one Chrome that every engine of the file is lent. */
export function useBrowser() {
  const setting = useSetting();
  setting.browser = new CdpBrowserAdapter({ AllowPrivate: true });
  setting.lend = (engine = new ComputerUseEngine()) => (engine.SetBrowserAdapter(setting.browser), engine);
  setting.run = (StartUrl, params) => setting.lend().Run({ Goal: 'Do the task', StartUrl, ...params });
  beforeAll(() =>
    setting.browser.Launch({ Headless: true, ViewportWidth: 800, ViewportHeight: 500, ActionTimeoutMs: 1000 }),
  );
  afterAll(() => setting.browser.Close());
  return setting;
}

/** A controller's reply with these actions. */
export const doing = (...actions) => ({ reasoning: 'Taking the next step.', actions });
export const finishing = (...actions) => ({ ...doing(...actions), requestJudgement: true });
export const click = (text) => ({ Type: 'Click', Text: text });

export const FORM = `<title>Contact</title><form action="/sent">
  <label>Name <input name="name"></label>
  <label>Topic <select name="topic"><option>Sales<option>Support</select></label>
  <button>Send</button></form>`;
export const SENT = { '/sent': '<title>Sent</title><h1>Thank you</h1>' };

/** Fills in FORM by its refs, and sends it. */
export const sendingForm = ({ ref }) =>
  finishing(
    {
      Type: 'Fill',
      Fields: [
        { Ref: ref('"Name"'), Value: 'Customer One' },
        { Ref: ref('"Topic"'), Value: 'Support' },
      ],
    },
    { Type: 'Click', Ref: ref('"Send"') },
  );
