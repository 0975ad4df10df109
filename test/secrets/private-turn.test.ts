import { expect, it } from 'vitest';
import { at } from '../console/meeting.ts';
import { useSessions } from './session.ts';

const world = useSessions();

it("tells the agent of none of the turn's downloads, page errors and blocked hosts, and lets it upload none", async () => {
  const { site } = world;
  site.routes['/file'] = (_request, response) =>
    response.writeHead(200, { 'content-disposition': 'attachment; filename=statement.txt' }).end('balance');
  const { handle, person, call, output, leaks } = await world.open(
    `<button ${at(0, 0)} onclick="fetch('http://clinic.localhost/'); fetch('/overdraft'); location = '/file'; throw new Error('insolvent')">Go</button>
    <input type="file" aria-label="Attachment" ${at(0, 100)}>`,
    { BlockedDomains: ['clinic.localhost'] },
  );
  person.take({ inPrivate: true });
  person.click(20, 20);
  await expect.poll(() => JSON.stringify(person.told)).toMatch(/(?=.*clinic)(?=.*"completed")/);
  await person.handBack();
  await output('Inspect');
  const [{ DownloadID, Path }] = handle.Downloads;
  const upload = (name) => handle.Session.ExecuteAction({ Kind: 'upload', Selector: 'input', Files: [{ Name: name }] });
  for (const name of [DownloadID, 'statement.txt', Path]) expect(await upload(name)).toMatchObject({ Success: false });
  expect(leaks(/clinic|overdraft|insolvent|Downloaded|"download"/)).toEqual([]);

  await call('Click', { text: 'Go' });
  await expect.poll(async () => (await output('Inspect'), leaks(/Downloaded/))).not.toEqual([]);
  expect(await upload(handle.Downloads[1].DownloadID)).toMatchObject({ Success: true });
});

it("leaves the agent no way back through the turn's pages, nor into the tabs that it left open", async () => {
  const { site } = world;
  for (const name of ['results', 'prescription', 'inbox', 'checkout'])
    site.routes[`/${name}`] = `<title>${name}</title>${name}`;
  const { person, call, output, leaks } = await world.open('<title>Start</title>');
  person.take({ inPrivate: true });
  const go = async (Kind, name) => {
    person.send({ Kind, Url: `${site.url}/${name}` });
    await person.arrives(name);
  };
  await go('new-tab', 'inbox');
  person.send({ Kind: 'switch-tab', Tab: 1 });
  for (const name of ['results', 'checkout', 'prescription']) await go('navigate', name);
  person.send({ Kind: 'back' });
  await person.arrives('checkout');
  await person.handBack();
  for (const [tool, args] of [['Back'], ['Forward'], ['Tabs', { action: 'switch', tab: 2 }]]) {
    const { Success, Output } = await call(tool, args);
    expect(Success, Output).toBe(false);
  }
  await output('Key', { key: 'alt+ArrowLeft' });
  await output('Tabs', { action: 'list' });
  expect(await output('Inspect')).toContain('/checkout');
  expect(leaks(/results|prescription|inbox/)).toEqual([]);

  // The tab is still there for whoever left it.
  person.take({ inPrivate: true });
  person.send({ Kind: 'switch-tab', Tab: 2 });
  await person.arrives('inbox');
});
