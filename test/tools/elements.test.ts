import { expect, it } from 'vitest';
import { SAY, useAgent } from './agent.ts';

const agent = useAgent();
const act = (action) => agent.handle.Session.ExecuteAction(action);
const elements = async (target = {}) => (await act({ Kind: 'elements', ...target })).Elements;

it('describes every control with a selector that finds it again, through frames and shadow roots', async () => {
  await agent.open(
    `<iframe style="position: fixed; left: 300px; top: 200px; border: 0" src="${agent.site.crossSiteUrl}/framed"></iframe>
    <ul><li>Tea <button id="ember1234">Buy</button><li>Milk <button>Buy</button></ul><input name="a[b]" aria-label="Note" autofocus>
    <div id="host"></div><script>host.attachShadow({ mode: 'open' }).innerHTML = '<button>Inner</button>'</script>`,
    { '/framed': '<button id="pay" style="position: fixed; inset: 0; width: 50px; height: 50px">Pay</button>' },
  );
  const all = await elements();
  expect(all.map(({ Name }) => Name)).toEqual(['Pay', 'Buy', 'Buy', 'Note', 'Inner']);
  expect(all.slice(1, 3).map(({ Context }) => Context)).toEqual(['Tea Buy', 'Milk Buy']);
  expect(JSON.stringify(all)).not.toContain('ember');
  for (const element of all) expect(await elements({ Selector: element.Selector })).toEqual([element]);
  expect(await elements({ X: 320, Y: 220 })).toEqual([all[0]]);
  expect(await elements({ Focused: true })).toEqual([all[3]]);
  expect(await elements({ Selector: '#none' })).toEqual([]);
});

it('reloads the page', async () => {
  await agent.open(
    `<body><script>document.body.append('Visit ' + (sessionStorage.n = +(sessionStorage.n ?? 0) + 1))</script>`,
  );
  expect(await act({ Kind: 'reload' })).toMatchObject({
    Success: true,
    NewView: true,
    Detail: expect.stringContaining('Visit 2'),
  });
});

it('holds a key across actions, and lets it up when the floor changes hands', async () => {
  await agent.open(
    `${SAY}<button onclick="say('Shift ' + event.shiftKey)">Go</button><script>onkeyup = ({ key }) => say(key + ' up')</script>`,
  );
  await act({ Kind: 'key', Key: 'shift', Hold: 'down' });
  expect(await agent.ok('Click', { text: 'Go' })).toContain('Shift true');
  agent.handle.RequestControl();
  agent.handle.GrantControl('Human');
  await expect.poll(() => agent.ok('Inspect')).toContain('Shift up');
  agent.handle.GrantControl('Agent');
  expect(await agent.ok('Click', { text: 'Go' })).toContain('Shift false');
});

it('marks the fields whose values must not be recorded', async () => {
  await agent.open(`<input aria-label="Word" type="password"><input aria-label="Masked" style="-webkit-text-security: disc">
    <input aria-label="Number" autocomplete="cc-number"><input aria-label="Code" autocomplete="one-time-code">
    <input aria-label="CVV"><input aria-label="Shipping"><button>Pin</button>`);
  expect((await elements()).filter(({ Sensitive }) => !Sensitive).map(({ Name }) => Name)).toEqual(['Shipping', 'Pin']);
});
