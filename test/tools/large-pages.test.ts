import { countTokens } from 'gpt-tokenizer';
import { expect, it } from 'vitest';
import { SAY, refOf, useAgent } from './agent.ts';

const agent = useAgent();
const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('');

it('keeps a table of 10,000 rows within budget, and reaches its last', async () => {
  const rows = lines(
    10_000,
    (index) =>
      `<tr><td>Part ${index}<td>${(index * 7919) % 1000}.50<td><button onclick="this.textContent='Ordered ${index}'">Order</button>`,
  );
  const page = await agent.open(
    `<table><tr><th>Name<th>Price<th>Buy${rows}</table><script>setInterval(() => console.log('noise'), 5)</script>`,
  );
  expect(countTokens(page)).toBeLessThan(2000);
  expect(page).toMatch(/left out.*cursor "[^"]+" reads on/);
  const found = await agent.ok('Inspect', { find: 'part 9999' });
  expect(found).toContain('columns "Name | Price | Buy"');
  const clicked = await agent.ok('Click', { ref: refOf(found, 'button "Order"') });
  expect(clicked).toContain('Ordered 9999');
  expect(countTokens(clicked)).toBeLessThan(2000);
});

it.each([
  ['Chinese', '这是一段很长的中文文字，用来测试预算。'],
  ['hashes', 'Zk3qX9vB7mLp2RtY8wQa '],
  ['emoji', '🧭🚢⚓️ '],
])('keeps a page of %s within budget', async (_name, text) => {
  const page = await agent.open(`<body style="font-size:9px">${lines(400, () => `<p>${text.repeat(20)}</p>`)}`);
  expect(countTokens(page)).toBeLessThan(2000);
  expect(countTokens(await agent.ok('GetPageText'))).toBeLessThan(2600);
});

it('reaches every line by cursor, every match by find, and all text by parts', async () => {
  const expected = Array.from({ length: 900 }, (_, index) => index);
  const collect = async (first, next) => {
    const seen = [];
    for (let output = first; output; output = await next(output))
      seen.push(...[...output.matchAll(/Clause (\d+)/g)].map((match) => Number(match[1])));
    return seen;
  };
  const readOn = (output) => {
    const cursor = /cursor "([^"]+)" (reads on|lists them)/.exec(output)?.[1];
    return cursor && agent.ok('Inspect', { cursor });
  };
  const page = await agent.open(lines(900, (index) => `<p>Clause ${index} applies to <a href="#${index}">all</a></p>`));
  expect(await collect(page, readOn)).toEqual(expected);
  expect([...new Set(await collect(await agent.ok('Inspect', { find: 'clause' }), readOn))]).toEqual(expected);
  const nextPart = (output) =>
    JSON.parse(output).NextCursor && agent.ok('GetPageText', { cursor: JSON.parse(output).NextCursor });
  expect(await collect(await agent.ok('GetPageText'), nextPart)).toEqual(expected);
  expect(await agent.ok('Inspect', { find: '812 applies to all' })).toContain('Clause 812');
  expect(await agent.ok('Inspect', { find: 'absent' })).toContain('Nothing visible');
  expect(await agent.fails('Inspect', { cursor: 'nonsense' })).toContain('Use cursor "top"');
});

it('scrolls a found text into view, and reports a change far from the view', async () => {
  await agent.open(
    `${SAY}${lines(2000, (index) => `<p>Line ${index}</p>`)}<button onclick="say('Saved at the top')">Save</button>`,
  );
  const found = await agent.ok('Inspect', { find: 'Line 1500' });
  expect(await agent.ok('Scroll', { ref: refOf(found, '"Line 1500"') })).toContain('"Line 1505"');
  expect(await agent.ok('Click', { text: 'Save' })).toContain('"Saved at the top"');
  expect(await agent.ok('Scroll', { deltaY: 1e6 }).then(() => agent.ok('Scroll'))).toContain('nothing scrolled');
});

it('finds targets by their text in a long page as in a short one', async () => {
  const filler = lines(3000, (index) => `<p>Line ${index}</p>`);
  await agent.open(`${SAY}<button>Twin</button>${filler}<button aria-label="Twin">×</button><label for="far">Remark</label>
    <button onclick="say('split')"><b>S</b>end</button>${filler}<input id="far">`);
  expect(await agent.fails('Click', { text: 'twin' })).toContain('2 elements match');
  expect(await agent.ok('Click', { text: 'Send' })).toContain('"split"');
  expect(await agent.ok('Fill', { fields: [{ label: 'Remark', value: 'ok' }] })).toContain('value="ok"');
});

it('searches a long page with or without accents, and shows each match under its heading', async () => {
  const filler = lines(1500, (index) => `<p>Line ${index}</p>`);
  await agent.open(
    `<p>Cafe hours</p>${filler}<h2>Harbour</h2>${filler}<p>The café is open</p><p>From nine</p>${filler}<button>Leave</button>`,
  );
  expect(await agent.ok('Inspect', { find: 'cafe' })).toMatch(
    /^2 lines[^]*"Harbour"\n"The café is open" \[e\d+\]\n"From nine"\n\(/,
  );
  expect(await agent.ok('Inspect', { find: 'leave button' })).toContain('button "Leave"');
});

it('misses nothing in a long page by reading only a part of it', async () => {
  const filler = lines(1100, (index) => `<p>Line ${index} <input type="checkbox"></p>`);
  await agent.open(`<p id="name">Harbour dues</p>${filler}<input aria-labelledby="name"><input value="Bergen"><p>Pier</p><div><input></div>
    <button style="padding:9px"><i class="icon-trash"></i></button><div><p>Total</p></div><div><p>Seventeen</p></div>`);
  for (const find of ['bergen', 'trash']) expect(await agent.ok('Inspect', { find })).toMatch(/^1 line/);
  const fields = ['Harbour dues', 'Pier'].map((label) => ({ label, value: '5' }));
  expect(await agent.ok('Fill', { fields })).toContain('Filled 2 fields');
  expect(await agent.ok('Wait', { text: 'Total Seventeen' })).toContain('Found');
  expect(await agent.ok('Wait', { text: 'Eighteen', gone: true })).toContain('Nothing shows');
});

it('goes on from the first part of a text that it has not read to the end', async () => {
  await agent.open(lines(5000, (index) => `<p>Line ${index}</p>`));
  const first = JSON.parse(await agent.ok('GetPageText'));
  const second = JSON.parse(await agent.ok('GetPageText', { cursor: first.NextCursor }));
  expect(first.Notice).toContain('of more than');
  const read = (first.Text + second.Text).trim().split('\n');
  expect(read).toEqual(read.map((_line, index) => `Line ${index}`));
});

it('lists the tools in under 1,600 tokens', () => {
  expect(countTokens(JSON.stringify(agent.channel.GetServerToolDefinitions()))).toBeLessThan(1600);
});
