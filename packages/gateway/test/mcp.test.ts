import { once } from 'node:events';
import { createServer } from 'node:net';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as FirstClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as FirstStdio } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as FirstHttp } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import { fakeProvider } from '@wheelhouse/fixtures';
import { fakeGateway } from '@wheelhouse/fixtures/gateway';
import { RemoteBrowserChannel } from '@wheelhouse/server';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { fakeCheckout } from '../../../fixtures/src/fake-checkout.ts';
import { fakeCluster } from '../../../fixtures/src/fake-cluster.ts';
import { asksForDate, fakeGoalEngine, steeredGoals } from '../../../fixtures/src/fake-goal-engine.ts';
import { ensureRedis } from '../../../fixtures/src/redis.ts';
import { createMcpServer } from '../src/mcp/mcp-server.ts';

const ABOUT = { name: 'test', version: '1' };
const APPROVE = { action: 'accept', content: { approve: true } };
const STILL_RUNNING = /still running.*Call browser_Wait/s;

function secondGeneration(mode) {
  return (capabilities, onForm) => {
    const client = new Client(ABOUT, { capabilities, ...(mode && { versionNegotiation: { mode } }) });
    if (capabilities.elicitation)
      client.setRequestHandler('elicitation/create', ({ params }, { mcpReq }) => onForm(params, mcpReq));
    const callTool = (params, options) => client.callTool(params, options);
    return { client, callTool, Stdio: StdioClientTransport, Http: StreamableHTTPClientTransport };
  };
}

const CLIENTS = {
  'a current client': secondGeneration('auto'),
  'the same client by default': secondGeneration(undefined),
  'a 1.x client'(capabilities, onForm) {
    const client = new FirstClient(ABOUT, { capabilities });
    if (capabilities.elicitation)
      client.setRequestHandler(ElicitRequestSchema, ({ params }, { requestId, signal }) =>
        onForm(params, { id: requestId, signal }),
      );
    const callTool = (params, options) => client.callTool(params, undefined, options);
    return { client, callTool, Stdio: FirstStdio, Http: FirstHttp };
  },
};

/** The client's child process only passes its input and output to this one, where the goals and the clock are fake. */
async function stdioTo(channel, Stdio) {
  const server = createServer((socket) => {
    const transport = new StdioServerTransport(socket, socket);
    const serving = serveStdio(() => createMcpServer(channel), { transport });
    socket.on('close', () => void serving.close()).on('error', () => socket.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const pipe = `process.stdin.on('end', process.exit).pipe(net.connect(${server.address().port}, '127.0.0.1')).pipe(process.stdout)`;
  return new Stdio({ command: process.execPath, args: ['-e', pipe] });
}

const endpointOf = ({ url, SessionID }) => new URL(`${url}/v1/sessions/${SessionID}/mcp`);
const headersOf = ({ Tokens }) => ({ authorization: `Bearer ${Tokens.Agent}` });

/** `forms` are those that the user has been shown, each with its `reply`. */
async function connect(kind, way, served, capabilities = { elicitation: {} }) {
  const forms = [];
  const { client, callTool, Stdio, Http } = CLIENTS[kind](
    capabilities,
    ({ message }, { id, signal }) => new Promise((reply) => forms.push({ message, id, signal, reply })),
  );
  const transport =
    way === 'HTTP'
      ? new Http(endpointOf(served), { requestInit: { headers: headersOf(served) } })
      : await stdioTo(served.channel ?? new RemoteBrowserChannel(served.handle), Stdio);
  await client.connect(transport);
  onTestFinished(() => client.close());
  const progress = [];
  async function call(name, args = {}, options = {}) {
    const onprogress = ({ message }) => progress.push(message);
    const { content } = await callTool({ name: `browser_${name}`, arguments: args }, { onprogress, ...options });
    return content[0].text;
  }
  const form = (index) => vi.waitUntil(() => forms[index], { timeout: 15_000, interval: 5 });
  return { call, forms, form, progress, transport };
}

/** The clients keep their own limit of 60 s, on the same clock. */
function fakeClock() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
}

/** Has the goal take steps until the client hears one, which shows that its call is waiting. */
function untilHeard(goal, progress, Message, more = {}) {
  let Step = 0;
  const step = () => goal.OnProgress({ Step: ++Step, Message, ...more });
  return expect.poll(() => (step(), progress), { interval: 5 }).toContain(Message);
}

describe.each(Object.keys(CLIENTS).flatMap((kind) => ['HTTP', 'stdio'].map((way) => [kind, way])))(
  '%s over %s',
  (kind, way) => {
    async function longGoal() {
      const nextGoal = steeredGoals();
      const served = await fakeGateway();
      const mcp = await connect(kind, way, served);
      fakeClock();
      const achieving = mcp.call('AchieveGoal', { goal: 'Shop' });
      return { ...served, ...mcp, achieving, goal: await nextGoal() };
    }

    it('hears that a goal is still running, and collects its progress, questions and result', async () => {
      const { achieving, goal, call, form, forms, progress, handle } = await longGoal();
      await vi.advanceTimersByTimeAsync(45_000);
      expect(await achieving).toMatch(STILL_RUNNING);

      const askedBetweenCalls = goal.Confirm('Buy it');
      const waiting = call('Wait');
      (await form(0)).reply(APPROVE);
      expect(await askedBetweenCalls).toMatchObject({ Approved: true });
      await untilHeard(goal, progress, 'Bought it');
      const askedDuringWait = goal.Confirm('Buy another');
      (await form(1)).reply({ action: 'decline' });
      expect(await askedDuringWait).toMatchObject({ Approved: false });
      await vi.advanceTimersByTimeAsync(45_000);
      expect(await waiting).toMatch(STILL_RUNNING);

      const last = call('Wait');
      await untilHeard(goal, progress, 'Reading the receipt');
      goal.finish({ Answer: 'Order 7' });
      expect((await last).match(/Order 7/g)).toHaveLength(1);
      expect(await call('Wait')).toMatch(/^Nothing to wait for/);
      expect(handle.State.Goal.Status).toBe('Completed');
      expect(forms.map(({ message }) => /"(.*)"/.exec(message)[1])).toEqual(['Buy it', 'Buy another']);
    });

    it('keeps the goal and its question when the user is slow to answer', async () => {
      const { achieving, goal, call, form } = await longGoal();
      await vi.advanceTimersByTimeAsync(30_000);
      const asked = goal.Confirm('Buy it');
      const first = await form(0);
      await vi.advanceTimersByTimeAsync(15_000);
      // A current client has no request open meanwhile, so its form stays. An older one is asked anew.
      const isCurrent = kind === 'a current client';
      if (isCurrent) first.reply(APPROVE);
      expect(await achieving).toMatch(STILL_RUNNING);
      const waiting = call('Wait');
      if (!isCurrent) (await form(1)).reply(APPROVE);
      expect(isCurrent || first.signal.aborted).toBe(true);
      expect(await asked).toMatchObject({ Approved: true });
      goal.finish();
      expect(await waiting).toContain('ended as Completed');
    });

    it('leaves the goal running when a wait is cancelled', async () => {
      const { achieving, goal, call, progress, handle } = await longGoal();
      await vi.advanceTimersByTimeAsync(45_000);
      await achieving;
      const cancel = new AbortController();
      const waiting = call('Wait', {}, { signal: cancel.signal });
      const calls = [];
      handle.Session.Subscribe(({ Type, Name }) => Type === 'tool' && calls.push(Name));
      await untilHeard(goal, progress, 'Looking');
      cancel.abort();
      await expect(waiting).rejects.toThrow(/abort/i);
      await expect.poll(() => calls).toEqual(['browser_Wait']);
      goal.finish();
      expect(await call('Wait')).toContain('ended as Completed');
    });

    it("hears that a provider's own task is still running, and collects it", async () => {
      const Providers = [
        { ...fakeProvider, SupportedFeatures: { ...fakeProvider.SupportedFeatures, NativeAIControl: true } },
      ];
      const served = await fakeGateway({}, {}, { Providers });
      const tasks = [];
      served.browser.InvokeNativeAIControl = () => new Promise((finish) => tasks.push(finish));
      const { call } = await connect(kind, way, served);
      fakeClock();
      const doing = call('DoTask', { intent: 'Pay' });
      await expect.poll(() => tasks).toHaveLength(1);
      await vi.advanceTimersByTimeAsync(45_000);
      expect(await doing).toMatch(STILL_RUNNING);
      tasks[0]({ Success: true, Detail: 'Paid in full' });
      expect(await call('Wait')).toMatch(/ended as Completed.*Paid in full/s);
    });

    it("is asked a goal's question in a text form, and has it in the result otherwise", async () => {
      fakeGoalEngine(asksForDate);
      const served = await fakeGateway();
      const { call, form } = await connect(kind, way, served);
      const answered = call('AchieveGoal', { goal: 'Book' });
      expect((await form(0)).message).toContain('"Which date?"');
      (await form(0)).reply({ action: 'accept', content: { answer: '3 May' } });
      expect(await answered).toContain('Booked for 3 May');
      const declined = call('AchieveGoal', { goal: 'Book' });
      (await form(1)).reply({ action: 'decline' });
      expect(await declined).toMatch(/ended as Failed.*asks: "Which date\?"/s);

      const formless = await connect(kind, way, served, {});
      expect(await formless.call('AchieveGoal', { goal: 'Book' })).toMatch(/ended as Failed.*asks: "Which date\?"/s);
      expect(await formless.call('AchieveGoal', { answer: '4 May' })).toContain('Booked for 4 May');
    });

    it('hears an unchecked outcome and its correction as progress, also in a later wait', async () => {
      const { achieving, goal, call, progress } = await longGoal();
      goal.OnProgress({ Step: 1, Message: 'Bought it', Unchecked: 'Order 7' });
      await expect.poll(() => progress).toContain('Not yet checked: "Order 7"');
      await vi.advanceTimersByTimeAsync(45_000);
      expect(await achieving).toContain('Not yet checked: "Order 7"');
      const waiting = call('Wait');
      await untilHeard(goal, progress, 'Checking', { Unchecked: 'Order 7' });
      goal.OnProgress({ Step: 2, Message: 'Looking again' });
      await expect.poll(() => progress).toContainEqual(expect.stringMatching(/^Correction.*"Order 7"/));
      goal.finish();
      await waiting;
    });

    it('is asked about its own click only under always, however slow its user is', async () => {
      const free = await fakeGateway();
      fakeCheckout(free.browser);
      expect(await (await connect(kind, way, free)).call('Click', { text: 'Pay now' })).toContain('Paid');

      const served = await fakeGateway({}, { Approvals: 'always' });
      const page = fakeCheckout(served.browser);
      const { call, form } = await connect(kind, way, served);
      fakeClock();
      const declined = call('Click', { text: 'Pay now' });
      expect((await form(0)).message).toMatch(/Pay now.*£108.00 on ferry.test/);
      (await form(0)).reply({ action: 'decline' });
      expect(await declined).toContain('Not pressed');

      page.Amount = '£54.00';
      const clicking = call('Click', { text: 'Pay now' });
      const first = await form(1);
      await vi.advanceTimersByTimeAsync(45_000);
      const isCurrent = kind === 'a current client';
      if (isCurrent) first.reply(APPROVE);
      expect(await clicking).toMatch(/has not finished.*browser_Wait/);
      const waiting = call('Wait');
      if (!isCurrent) (await form(2)).reply(APPROVE);
      expect((await waiting).match(/Paid £54/g)).toHaveLength(1);
      expect(page.payments).toEqual(['£54.00']);
      expect(served.handle.Events.After(0).filter(({ Type }) => Type === 'tool')).toMatchObject([
        { Name: 'browser_Click', Success: false },
        { Name: 'browser_Click', Success: true },
      ]);
    });

    it('is shown a question only if it can show forms', async () => {
      fakeGoalEngine(async (run) => ({ Answer: (await run.Confirm('Buy it')).Detail }));
      const served = await fakeGateway();
      for (const capabilities of [{}, { elicitation: { url: {} } }]) {
        const { call } = await connect(kind, way, served, capabilities);
        expect(await call('AchieveGoal', { goal: 'Shop' })).toContain('nobody to ask');
      }
    });
  },
);

it.each(Object.keys(CLIENTS))('puts the questions of any tool to %s, however many come at once', async (kind) => {
  const channel = {
    GetServerToolDefinitions: () => [],
    async ExecuteServerTool(_name, _args, { Signal, WaitForGoal }) {
      const answers = await Promise.all(['One', 'Two'].map((reason) => WaitForGoal.Confirm(reason, Signal)));
      return { Success: true, Output: answers.join() };
    },
  };
  const { call, form } = await connect(kind, 'stdio', { channel });
  const clicking = call('Click');
  (await form(0)).reply({ action: 'accept', content: { approve: false } });
  (await form(1)).reply(APPROVE);
  expect(await clicking).toBe('false,true');
});

it('gives the result to a later wait when a current client never comes back from its form', async () => {
  const nextGoal = steeredGoals();
  const { call, form } = await connect('a current client', 'HTTP', await fakeGateway());
  const cancel = new AbortController();
  const achieving = call('AchieveGoal', { goal: 'Shop' }, { signal: cancel.signal });
  const goal = await nextGoal();
  const asked = goal.Confirm('Buy it');
  const first = await form(0);
  cancel.abort();
  first.reply({ action: 'cancel' });
  await expect(achieving).rejects.toThrow(/abort/i);
  const waiting = call('Wait');
  (await form(1)).reply(APPROVE);
  await asked;
  await new Promise(setImmediate);
  goal.finish({ Answer: 'Order 7' });
  expect(await waiting).toContain('Order 7');
});

it('tells the next call of a click that was approved after its own call had returned', async () => {
  const served = await fakeGateway({}, { Approvals: 'always' });
  const page = fakeCheckout(served.browser);
  const { call, form } = await connect('a 1.x client', 'HTTP', served);
  fakeClock();
  const clicking = call('Click', { text: 'Pay now' });
  await form(0);
  await vi.advanceTimersByTimeAsync(45_000);
  await clicking;
  expect(await call('Click', { text: 'Pay now' })).toContain('nothing was done');
  served.handle.AnswerConfirmation(served.handle.State.Confirmations[0].ConfirmationID, true);
  await expect.poll(() => page.payments).toHaveLength(1);
  expect(await call('Inspect')).toContain('An earlier action has ended. Paid £108.00');
  expect(await call('Inspect')).not.toContain('Paid');
});

describe("an older client's form over HTTP", () => {
  async function asking(served) {
    const nextGoal = steeredGoals();
    const mcp = await connect('a 1.x client', 'HTTP', served);
    const achieving = mcp.call('AchieveGoal', { goal: 'Shop' });
    const goal = await nextGoal();
    const asked = goal.Confirm('Buy it');
    return { ...mcp, achieving, goal, asked, first: await mcp.form(0) };
  }

  async function approveAs(served, client, id) {
    const headers = { ...headersOf(served), 'mcp-session-id': client, 'content-type': 'application/json' };
    const response = await fetch(endpointOf(served), {
      method: 'POST',
      headers: { ...headers, accept: 'application/json, text/event-stream' },
      body: JSON.stringify({ jsonrpc: '2.0', id, result: APPROVE }),
    });
    expect(response.status).toBe(202);
  }

  it('is answered only by the client that was shown it', async () => {
    const served = await fakeGateway();
    const { first, transport, asked, goal, achieving } = await asking(served);
    const otherSession = { url: served.url, ...(await served.gateway.createSession({ ProviderName: 'Fake' })) };
    const otherClient = await connect('a 1.x client', 'HTTP', served);
    await approveAs(otherSession, transport.sessionId, first.id);
    await approveAs(served, otherClient.transport.sessionId, first.id);
    expect(served.handle.State.Confirmations).toHaveLength(1);
    await approveAs(served, transport.sessionId, first.id);
    expect(await asked).toMatchObject({ Approved: true });
    goal.finish();
    await achieving;
  });

  it('is taken away when a facilitator answers, and a late reply approves nothing else', async () => {
    const served = await fakeGateway();
    const { first, form, transport, asked, goal, achieving } = await asking(served);
    served.handle.AnswerConfirmation(served.handle.State.Confirmations[0].ConfirmationID, false);
    await asked;
    await expect.poll(() => first.signal.aborted).toBe(true);
    const next = goal.Confirm('Buy another');
    const second = await form(1);
    await approveAs(served, transport.sessionId, first.id);
    second.reply({ action: 'cancel' });
    expect(await next).toMatchObject({ Approved: false });
    goal.finish();
    await achieving;
  });

  it('comes and goes through a node that does not have the session', { timeout: 600_000 }, async () => {
    await ensureRedis();
    const { nodes, placeOf } = await fakeCluster(2);
    const session = await nodes[0].create();
    const { first, asked, goal, achieving } = await asking({ ...session, url: placeOf(session).others[0].url });
    first.reply(APPROVE);
    expect(await asked).toMatchObject({ Approved: true });
    goal.finish();
    expect(await achieving).toContain('ended as Completed');
  });
});
