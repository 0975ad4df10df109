import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as OlderClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as OlderStdio } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as OlderHttp } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { SessionClient, WheelhouseClient } from '@wheelhouse/client';
import { serveSite } from '@wheelhouse/fixtures';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { CLI, cleanEnvironment, serveCommand } from '../../fixtures/src/command.ts';

const about = { name: 'test', version: '1' };
let site, server;
beforeAll(async () => {
  site = await serveSite({
    '/': `<title>Counter</title><button onclick="this.after('Pressed')">Press</button>`,
    '/photos': `<canvas id="c" width="1260" height="700"></canvas><script>
      const picture = new ImageData(1260, 700);
      picture.data.forEach((_, at) => (picture.data[at] = at % 4 === 3 ? 255 : Math.random() * 256));
      c.getContext('2d').putImageData(picture, 0, 0)</script>`,
    '/checkout': `<title>Checkout</title><p>Total: £108.00</p><button onclick="this.after('Receipt 7')">Pay now</button>`,
  });
  server = await serveCommand(['--allow-private'], { WHEELHOUSE_TOKEN: 'admin-token' });
});
afterAll(() => Promise.all([site.close(), server.stop()]));

function overStdio(Transport, flags = []) {
  const { env, folder, remove } = cleanEnvironment();
  onTestFinished(remove);
  return new Transport({ command: process.execPath, args: [CLI, 'mcp', ...flags], env, cwd: folder });
}

async function overHttp(Transport, role = 'Agent') {
  const { SessionID, Tokens } = await new WheelhouseClient({ url: server.url, token: 'admin-token' }).call(
    'createSession',
  );
  const requestInit = { headers: { authorization: `Bearer ${Tokens[role]}` } };
  return new Transport(new URL(`${server.url}/v1/sessions/${SessionID}/mcp`), { requestInit });
}

async function connected(client, transport) {
  await client.connect(await transport);
  onTestFinished(() => client.close());
  return (name, args = {}) => client.callTool({ name: `browser_${name}`, arguments: args });
}

describe.each([
  [
    'a current client',
    () => new Client(about, { versionNegotiation: { mode: 'auto' } }),
    StdioClientTransport,
    StreamableHTTPClientTransport,
  ],
  ['an older client', () => new OlderClient(about), OlderStdio, OlderHttp],
])('%s', (_kind, makeClient, Stdio, Http) => {
  it.each(['stdio', 'HTTP'])('acts, fails and sees over %s', async (way) => {
    const client = makeClient();
    const call = await connected(client, way === 'stdio' ? overStdio(Stdio) : overHttp(Http));
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(
      expect.arrayContaining(['browser_Fill', 'browser_AchieveGoal']),
    );
    expect((await call('OpenUrl', { url: `127.0.0.1:${site.port}` })).content[0].text).toContain('button "Press" [e1]');
    expect((await call('Click', { ref: 'e1', count: '1' })).content[0].text).toContain('"Pressed"');
    expect(await call('Click', { ref: 'e9' })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining('no ref e9') }],
    });
    const image = (await call('Screenshot')).content.find(({ type }) => type === 'image');
    expect([image.mimeType, Buffer.from(image.data, 'base64').readUInt32BE(16)]).toEqual(['image/png', 1280]);
  });
});

it('asks its user before a click pays, with --approvals always', async () => {
  const client = new Client(about, { capabilities: { elicitation: {} }, versionNegotiation: { mode: 'auto' } });
  const asked = [];
  client.setRequestHandler('elicitation/create', ({ params }) => {
    asked.push(params.message);
    return { action: 'accept', content: { approve: true } };
  });
  const call = await connected(client, overStdio(StdioClientTransport, ['--approvals', 'always']));
  await call('OpenUrl', { url: `${site.url}/checkout` });
  expect((await call('Click', { text: 'Pay now' })).content[0].text).toContain('Receipt 7');
  expect(asked).toEqual([expect.stringMatching(/Pay now.*£108\.00/)]);
});

it("turns away a token that is not the agent's", async () => {
  await expect(new OlderClient(about).connect(await overHttp(OlderHttp, 'Viewer'))).rejects.toThrow('may not');
});

it('gives a facilitator link in its first reply, through which a person can stop the agent, and starts anew after an end', async () => {
  const call = await connected(new OlderClient(about), overStdio(OlderStdio));
  const [link] = /http:\S+#token=\S+/.exec((await call('OpenUrl', { url: site.url })).content[0].text);
  expect((await fetch(link, { headers: { connection: 'close' } })).headers.get('content-type')).toContain('text/html');
  const facilitator = await SessionClient.join(link, 'Developer');
  await facilitator.call('takeControl');
  expect(await call('Click', { text: 'Press' })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('Developer') }],
  });
  await facilitator.call('endSession');
  expect((await call('OpenUrl', { url: site.url })).content[0].text).toMatch(/earlier browser ended.*"Press"/s);
});

it('exits, with its browser, when its input ends', async () => {
  const { env, remove } = cleanEnvironment();
  onTestFinished(remove);
  const child = spawn(process.execPath, [CLI, 'mcp'], { env });
  child.stdin.end();
  expect(await once(child, 'close')).toEqual([0, null]);
});

it('gives a screenshot as a JPEG where a PNG would pass 1 MB', async () => {
  const call = await connected(new Client(about), overHttp(StreamableHTTPClientTransport));
  await call('OpenUrl', { url: `${site.url}/photos` });
  const result = await call('Screenshot');
  const { mimeType, data } = result.content[1];
  expect([mimeType, Buffer.from(data, 'base64').toString('latin1', 6, 10)]).toEqual(['image/jpeg', 'JFIF']);
  expect(JSON.stringify(result).length).toBeLessThan(1_000_000);
});
