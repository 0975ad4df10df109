import { beforeEach, describe, expect, it } from 'vitest';
import { FACILITATOR, questionOf } from '../approvals/shop.ts';
import { useSessions } from '../secrets/session.ts';
import { DRAFT, form, serveOrders } from './orders.ts';
import { SAY, useAgent } from './agent.ts';

const agent = useAgent();
const ASKS = "whether to send this page's form again";
const FRAME = '<iframe name="shop" style="margin-top: 100px"></iframe>';
const reload = () => agent.handle.Session.ExecuteAction({ Kind: 'reload' });
const tabs = () => agent.handle.State.Tabs;
let orders;
beforeEach(() => void (orders = serveOrders(agent.site)));

async function order(action, before = '') {
  await agent.open(before + form(action));
  await agent.ok('Click', { text: 'Order' });
}

describe("a form's answer", () => {
  it('is sent again only by an accepted dialog, once for each', async () => {
    await order('/order');
    for (const key of ['F5', 'Control+r']) await agent.ok('Key', { key });
    expect(await reload()).toMatchObject({ Success: false });
    expect(await agent.fails('Inspect')).toContain(ASKS);
    expect(await agent.ok('Dialog', { accept: false })).toContain('not sent again');
    await reload();
    await reload();
    expect(orders).toHaveLength(1);
    expect(await agent.ok('Dialog', { accept: true })).toContain('Order 2');
    await agent.fails('Dialog', { accept: true });
    await reload();
    await agent.ok('Click', { text: 'Help' });
    expect(await agent.ok('Back')).toContain('Order 2');
    expect(orders).toEqual(['item=tea', 'item=tea']);
  });

  it('is not sent again by the history when Chrome has not kept it', async () => {
    await order('/order?no-store');
    await agent.ok('Click', { text: 'Help' });
    expect(await agent.ok('Back')).toContain(ASKS);
    await agent.ok('Back');
    expect(await agent.ok('Forward')).toContain(ASKS);
    expect(orders).toHaveLength(1);
    expect(await agent.ok('Dialog', { accept: true })).toContain('Order 2');
  });

  it.each([
    ['the page', '/order', ''],
    ['a frame', '/order" target="shop', FRAME],
    ["another site's frame", 'OTHER/order" target="shop', FRAME],
  ])('is held when %s reloads itself, and no batch says yes in advance', async (_name, action, frame) => {
    await order(action.replace('OTHER', agent.site.crossSiteUrl), frame);
    const steps = [
      { tool: 'Click', args: { text: 'Refresh' } },
      { tool: 'Dialog', args: { accept: true } },
    ];
    expect((await agent.call('Batch', { steps })).Output).toContain(ASKS);
    await agent.ok('Dialog', { accept: false });
    expect(await agent.ok('Inspect')).toContain('Order 1');
    expect(await agent.ok('Click', { text: 'Refresh' })).toContain(ASKS);
    expect(orders).toHaveLength(1);
    expect(await agent.ok('Dialog', { accept: true })).toContain('Order 2');
  });

  it.each(['/order?redirect', '/order?replace'])('is reloaded without a question after %s', async (action) => {
    await order(action);
    expect(await reload()).toMatchObject({ Success: true });
    expect(orders).toHaveLength(1);
  });

  it('is asked about again after its page has kept the tab from reloading', async () => {
    await order('/order');
    await agent.ok('Click', { text: 'Edit' });
    await reload();
    expect(await agent.ok('Dialog', { accept: true })).toContain('whether to leave');
    await agent.ok('Dialog', { accept: false });
    await agent.ok('Click', { text: 'Refresh' });
    expect(await agent.ok('Dialog', { accept: true })).toContain(ASKS);
    await agent.ok('Dialog', { accept: false });
    await agent.ok('Click', { text: 'Save' });
    expect(orders).toHaveLength(1);
  });

  it('is asked about if it is a PDF', async () => {
    await order('/order?pdf');
    expect(await reload()).toMatchObject({ Success: false });
    await agent.open('Elsewhere');
    expect(await agent.ok('Back')).not.toContain(ASKS);
    expect(orders).toHaveLength(1);
    await reload();
    await agent.ok('Dialog', { accept: true });
    expect(orders).toHaveLength(2);
  });

  it('is held on its way through a service worker', async () => {
    agent.site.routes['/app/order'] = agent.site.routes['/order'];
    agent.site.routes['/app/worker.js'] = (_request, response) =>
      response
        .writeHead(200, { 'content-type': 'text/javascript' })
        .end('onfetch = (event) => event.respondWith(fetch(event.request))');
    agent.site.routes['/app/'] = `${SAY}${form('/app/order?no-store')}<script>
      navigator.serviceWorker.register('worker.js'); navigator.serviceWorker.ready.then(() => say('Installed'))</script>`;
    await agent.ok('OpenUrl', { url: `${agent.site.url}/app/` });
    await agent.ok('Wait', { text: 'Installed' });
    await agent.ok('Click', { text: 'Order' });
    expect(await agent.ok('Click', { text: 'Refresh' })).toContain(ASKS);
    await agent.ok('Dialog', { accept: false });
    expect(await agent.ok('Inspect')).toContain('Order 1');
    await reload();
    expect(await agent.ok('Dialog', { accept: true })).toContain('Order 2');
    await agent.ok('Click', { text: 'Help' });
    expect(await agent.ok('Back')).toContain(ASKS);
    await agent.open('Elsewhere');
    expect(orders).toHaveLength(2);
  });
});

describe('with approvals', () => {
  const world = useSessions();

  it('sends a form again only with an approval of its own', async () => {
    const paid = serveOrders(world.site);
    const { handle, call, output } = await world.open(`Total £54 ${form('/order?reloading', 'Pay now')}`, {
      Approvals: 'always',
    });
    handle.Connect(FACILITATOR);
    async function decide(calling, isApproved) {
      const { ConfirmationID, Reason } = await questionOf(handle);
      handle.AnswerConfirmation(ConfirmationID, isApproved, FACILITATOR);
      return { Reason, ...(await calling) };
    }
    expect((await decide(call('Click', { text: 'Pay now' }), true)).Output).toContain(ASKS);
    expect((await decide(call('Dialog', { accept: true }), true)).Reason).toContain('"Send the form again"');
    expect(await decide(call('Dialog', { accept: true }), false)).toMatchObject({ Success: false });
    expect(await output('Dialog', { accept: true })).toContain('was denied');
    expect(paid).toHaveLength(2);
  });
});

describe('closing a tab', () => {
  it('asks about a draft, also in the last tab and in one behind', async () => {
    await agent.open(DRAFT);
    await agent.ok('Click', { text: 'Edit' });
    const [{ Tab: tab }] = tabs();
    for (let times = 0; times < 2; times++)
      expect(await agent.fails('Tabs', { action: 'close' })).toMatch(/not been closed[^]*whether to leave/);
    await agent.ok('Dialog', { accept: false });
    expect(tabs()).toMatchObject([{ Tab: tab }]);
    await agent.ok('Tabs', { action: 'new' });
    expect(await agent.fails('Tabs', { action: 'close', tab })).toContain('whether to leave');
    expect(await agent.ok('Dialog', { accept: true })).toContain(`Tab ${tab} closed.`);

    await agent.open(DRAFT);
    await agent.ok('Click', { text: 'Edit' });
    await agent.fails('Tabs', { action: 'close' });
    expect(await agent.ok('Dialog', { accept: true })).toContain('closed.');
    expect(tabs()).toMatchObject([{ Url: 'about:blank' }]);
  });

  it.each(['for (;;) alert(1)', 'onbeforeunload = () => { for (;;); }'])('is not stopped by %s', async (script) => {
    await agent.open(`<button onclick="${script}">Go</button>`);
    await agent.ok('Click', { text: 'Go' });
    await agent.ok('Tabs', { action: 'close' });
    expect(tabs()).toMatchObject([{ Url: 'about:blank' }]);
  });
});

describe("another tab's dialog", () => {
  it.each([
    ['the popup calls its opener', "window.open('/popup')", true],
    ['the opener asks as it opens the popup', "window.open('/popup'); ask()", false],
  ])('is told and answered when %s', async (_name, script, clicks) => {
    await agent.open(
      `<button onclick="${script}">Open</button><script>var answer; function ask() { answer = confirm('Keep it?') }</script>`,
      {
        '/popup': `${SAY}<button onclick="opener.ask()">Ask</button><button onclick="say('Said ' + opener.answer)">Show</button>`,
      },
    );
    await agent.ok('Click', { text: 'Open' });
    if (clicks) await agent.ok('Click', { text: 'Ask' });
    expect(await agent.fails('Inspect')).toMatch(clicks ? /held up by tab \d+.*"Keep it\?"/ : /"Keep it\?"/);
    await agent.ok('Dialog', { accept: true });
    expect(await agent.ok('Click', { text: 'Show' })).toContain('Said true');
    await agent.ok('Tabs', { action: 'close' });
  });

  it('leaves a tab of another process alone', async () => {
    await agent.open(`<button onclick="alert('Here')">Go</button>`);
    const [{ Tab: tab }] = tabs();
    await agent.ok('Click', { text: 'Go' });
    await agent.ok('Tabs', { action: 'new', url: `${agent.site.crossSiteUrl}/help` });
    expect(await agent.ok('Inspect')).toContain('Help');
    await agent.ok('Tabs', { action: 'close', tab });
  });
});
