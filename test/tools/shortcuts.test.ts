import { beforeAll, expect, it } from 'vitest';
import { RemoteBrowserChannel } from '../../src/index.ts';
import { SAY, useAgent } from './agent.ts';

const agent = useAgent();
const MAC = 'Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/537.36 Chrome/140.0.0.0 Safari/537.36';
const KEYS = `${SAY}<script>onkeydown = (event) => say((event.metaKey ? 'Meta+' : '') + (event.ctrlKey ? 'Control+' : '') + event.key)</script>`;

beforeAll(async () => {
  const { Session, Features } = await agent.engine.StartSession({
    ProviderName: 'Self-Hosted Chrome',
    UserAgent: MAC,
  });
  agent.channel = new RemoteBrowserChannel({ Session, Features });
});

it.each(['Control+A', 'cmd+a', 'ControlOrMeta+A'])(
  'selects all with %s in a browser that says it is a Mac',
  async (key) => {
    await agent.open(`${KEYS}<textarea autofocus>one\ntwo</textarea>`);
    await agent.ok('Click', { selector: 'textarea' });
    expect(await agent.ok('Key', { key })).toContain('"Meta+a"');
    expect(await agent.ok('Type', { text: 'new' })).toContain('value="new"');
  },
);

it("moves and undoes by a Mac's keys, and leaves a terminal its Control", async () => {
  await agent.open(
    `${KEYS}<textarea id="notes">one\ntwo</textarea><div class="xterm"><textarea id="shell"></textarea></div>`,
  );
  await agent.ok('Click', { selector: '#notes' });
  expect(await agent.ok('Key', { key: 'Control+Home' })).toContain('"Meta+ArrowUp"');
  expect(await agent.ok('Type', { text: 'x' })).toContain('value="xone\\ntwo"');
  expect(await agent.ok('Key', { key: 'Control+Z' })).toContain('value="one\\ntwo"');
  await agent.ok('Click', { selector: '#shell' });
  expect(await agent.ok('Key', { key: 'Control+D' })).toContain('"Control+d"');
});

it('fills an editor in which Control and A goes to the start of the line', async () => {
  await agent.open(
    `<div contenteditable aria-label="Source" onkeydown="if (event.ctrlKey) this.textContent = 'Damaged'">old</div>`,
  );
  expect(await agent.ok('Fill', { fields: [{ label: 'Source', value: 'new' }] })).toContain('value="new"');
});
