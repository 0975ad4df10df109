import { expect, it } from 'vitest';
import { useAgent } from '../tools/agent.ts';

const agent = useAgent();

it('refuses an upload of over 20 MB by name', async () => {
  await agent.open('<input type="file">');
  const files = [{ name: 'large.txt', text: 'x'.repeat(20 * 1024 ** 2 + 1) }];
  expect(await agent.fails('Upload', { selector: 'input', files })).toContain('"large.txt" is over 20 MB');
});

it('opens 50 tabs, and then no more for the agent or for a page', async () => {
  for (let open = 1; open < 50; open++) await agent.ok('Tabs', { action: 'new' });
  expect(await agent.fails('Tabs', { action: 'new' })).toContain('50 tabs are open');
  await agent.open(`<button onclick="window.open('')">Open</button>`);
  expect(await agent.ok('Click', { text: 'Open' })).toContain('could not open a tab, since 50 are open');
  expect(agent.handle.State.Tabs).toHaveLength(50);
});
