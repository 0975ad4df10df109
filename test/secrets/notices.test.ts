import { expect, it } from 'vitest';
import { at } from '../console/meeting.ts';
import { useSessions } from './session.ts';

const world = useSessions();

it('masks what is copied or shown in passing, and tells nothing of a private turn', async () => {
  const { person, output, leaks } = await world.open(
    `<button ${at(0, 0)} onclick="expose('diagnosis')">Theirs</button><button ${at(0, 100)} onclick="expose('Key ' + key.value)">Ours</button>
    <input id="key" type="password" aria-label="Key" ${at(0, 200)}><p id="note" role="alert" ${at(0, 300)}></p><script>
    function expose(text) {
      navigator.clipboard.writeText(text); note.textContent = text; location = 'app:' + text;
      setTimeout(() => { note.textContent = ''; fetch('/over'); }, 400);
    }</script>`,
  );
  person.take({ inPrivate: true });
  person.click(20, 20);
  await expect.poll(() => world.site.requests).toContain('/over');
  await person.handBack();
  await output('Fill', { fields: [{ label: 'Key', value: 'opensesame' }] });
  const reply = await output('Click', { text: 'Ours' });
  expect(reply).toMatch(/gone again: "Key \{\{/);
  expect(reply).toMatch(/open "app:Key.*\{\{/);
  expect(leaks(/diagnosis|opensesame/)).toEqual([]);
});

it('tells nothing of a tab that was left open in a private turn', async () => {
  const { site } = world;
  let push;
  site.routes['/mail'] = (_request, response) => (push = () => response.end());
  site.routes['/inbox'] = `<p id="note" role="alert"></p><script>new EventSource('/mail').onerror = ({ target }) => {
    target.close(); note.textContent = 'From the clinic'; setTimeout(() => { note.remove(); location = 'app:clinic'; }, 400);
    setTimeout(() => fetch('/read'), 700); }</script>`;
  const { person, output, leaks } = await world.open('<title>Start</title>');
  person.take({ inPrivate: true });
  person.send({ Kind: 'new-tab', Url: `${site.url}/inbox` });
  await expect.poll(() => push).toBeDefined();
  person.send({ Kind: 'switch-tab', Tab: 1 });
  await person.arrives('page-');
  await person.handBack();
  await output('Key', { key: 'Escape' });
  push();
  await expect.poll(() => site.requests).toContain('/read');
  await output('Inspect');
  expect(leaks(/clinic/)).toEqual([]);
});
