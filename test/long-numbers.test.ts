import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { parseTrace } from '@wheelhouse/computer-use';
import { FINISHED } from '@wheelhouse/fixtures/model';
import { startGateway } from '@wheelhouse/gateway';
import { readConfigFile } from '@wheelhouse/server';
import { expect, it, onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { CLI, cleanEnvironment } from '../fixtures/src/command.ts';
import { temporaryFolder } from '../packages/gateway/test/serve.ts';
import { engineWith } from './drivers/providers.ts';
import { doing, useBrowser } from './goals/setting.ts';

const LONG = '6200123456780004123';
const ROUNDED = Number(LONG);
const FORM = '<form action="/sent"><input name="a" aria-label="Reference"><button>Send</button></form>';
const refusal = (name) => new RegExp(`${name}: an unquoted number .* Put it in quotes`, 'i');

const setting = useBrowser();
const sent = () => setting.site.requests.filter((path) => path.startsWith('/sent'));
const onForm = async () => {
  const made = engineWith({ Name: 'Self-Hosted Chrome' });
  return { ...made, ...(await made.start({ StartUrl: setting.page(FORM) })) };
};

it('the library refuses one by name, wherever it would become text', async () => {
  const { start, call, handle } = await onForm();
  await expect(start({ Context: { card: { number: ROUNDED } } })).rejects.toThrow(refusal('card.number'));
  expect(() => handle.UpdateContext({ Context: { ids: [1, 1e21] } })).toThrow(refusal('ids\\[1\\]'));
  for (const value of [ROUNDED, 1e21, Math.PI]) {
    expect((await call('Fill', { fields: [{ selector: 'input', value }] })).Output).toMatch(refusal('value'));
    expect((await call('Type', { selector: 'input', text: value })).Output).toMatch(refusal('text'));
    const action = { Kind: 'fill', Fields: [{ Selector: 'input', Value: value }] };
    expect((await handle.Session.ExecuteAction(action)).Detail).toMatch(refusal('value'));
    expect((await handle.Session.ExecuteAction({ Kind: 'type', Selector: 'input', Text: value })).Success).toBe(false);
    const Steps = [{ Action: { Method: 'fill', Target: { Selector: 'input' }, Value: value } }];
    expect(() => parseTrace({ Steps })).toThrow(refusal('Value'));
  }
  await call('Click', { text: 'Send' });
  expect(sent()).toEqual(['/sent?a=']);
});

it('HTTP, the WebSocket, MCP and arguments as a string keep its digits', async () => {
  const { engine, handle, call } = await onForm();
  const gateway = await startGateway({ engine, adminToken: 'admin-token' });
  onTestFinished(() => gateway.close());
  const session = `${gateway.url}/v1/sessions/${handle.SessionID}`;
  const headers = {
    authorization: 'Bearer admin-token',
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  };
  const send = async (method, path, body) => (await fetch(session + path, { method, headers, body })).text();
  const socket = new WebSocket(`${session}/ws`, { headers });
  onTestFinished(() => socket.terminate());
  await once(socket, 'message');

  const fill = `{"fields": [{"selector": "input", "value": ${LONG}}]}`;
  const ways = [
    () => call('Fill', fill),
    () => send('POST', '/tools/browser_Type', `{"selector": "input", "text": ${LONG}}`),
    () =>
      send(
        'POST',
        '/mcp',
        `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "browser_Fill", "arguments": ${fill}}}`,
      ),
    () =>
      new Promise((resolve) =>
        socket
          .on('message', (data) => JSON.parse(data).ID === 1 && resolve())
          .send(
            `{"Type": "call", "ID": 1, "Operation": "callTool", "Input": {"Name": "browser_Fill", "Arguments": ${fill}}}`,
          ),
      ),
    async () => {
      await send('PATCH', '/context', `{"Context": {"reference": ${LONG}}}`);
      await call('Type', { selector: 'input', text: '{{reference}}' });
    },
  ];
  for (const way of ways) {
    await call('OpenUrl', { url: setting.page(FORM) });
    await way();
    await call('Click', { text: 'Send' });
  }
  expect(sent()).toEqual(ways.map(() => `/sent?a=${LONG}`));
  // A JavaScript client has rounded it before it sends it.
  expect(await send('PATCH', '/context', JSON.stringify({ Context: { other: ROUNDED } }))).toMatch(refusal('other'));
});

it('MCP over stdio refuses one', async () => {
  const { env, folder, remove } = cleanEnvironment();
  onTestFinished(remove);
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [CLI, 'mcp'], env, cwd: folder }));
  onTestFinished(() => client.close());
  const { isError, content } = await client.callTool({ name: 'browser_Type', arguments: { text: ROUNDED } });
  expect([isError, JSON.stringify(content)]).toEqual([true, expect.stringMatching(refusal('text'))]);
});

it("a goal's model is told of one that was rounded, and one that it wrote in full is typed", async () => {
  const typing = (Text) => doing({ Type: 'Type', Selector: 'input', Text }, { Type: 'Click', Text: 'Send' });
  const inFull = JSON.stringify(typing(0)).replace('"Text":0', `"Text":${LONG}`);
  setting.model.script({ controller: [typing(ROUNDED), inFull, FINISHED] });
  await setting.run(setting.page(FORM));
  expect(setting.prompts()).toMatch(refusal('Text'));
  expect(sent()).toEqual([`/sent?a=${LONG}`]);
});

it.each(['Context', 'VariableValues'])('a run refuses one in its %s', async (field) => {
  const result = await setting.run(setting.page(FORM), { [field]: { reference: ROUNDED } });
  expect([result.Success, result.Detail]).toEqual([false, expect.stringMatching(refusal('reference'))]);
});

it('the configuration file keeps its digits', async () => {
  const file = join(temporaryFolder(), 'config.json');
  writeFileSync(file, `{"TurnSecret": ${LONG}}`);
  expect(await readConfigFile(file)).toEqual({ TurnSecret: LONG });
});
