import { expect, it } from 'vitest';
import { RemoteBrowserChannel } from '../../src/index.ts';
import { useSessions } from '../secrets/session.ts';

const world = useSessions();
const LIST = `<button onclick="list.append(Object.assign(document.createElement('li'), { textContent: 'Item ' + (list.children.length + 1) }))">Add</button><ul id="list"></ul>`;

it('tells each reader what has changed since its own last reply, whatever another has read', async () => {
  const { handle, output } = await world.open(LIST);
  const other = new RemoteBrowserChannel(handle);
  await output('Inspect');
  await other.ExecuteServerTool('browser_Inspect');
  expect((await other.ExecuteServerTool('browser_Click', { text: 'Add' })).Output).toContain('Item 1');
  expect(await output('Click', { text: 'Add' })).toMatch(/\+ .*Item 1[^]*\+ .*Item 2/);
  expect(await output('Click', { text: 'Add' })).not.toMatch(/Item [12]/);
});

it('words an event for a person without refs, tool names or hints', async () => {
  const { handle, output } = await world.open('<button>Open</button><button>Open</button>');
  await output('Inspect');
  await output('Click', { ref: 'e99' });
  const { Summary, Text } = handle.Events.After(0).findLast(({ Type }) => Type === 'tool');
  expect(Summary).toContain('browser_Inspect');
  expect(Text).toMatch(/\w/);
  expect(Text).not.toContain('browser_');
});
