import { writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { MAX_MESSAGE_BYTES, parseLink } from '@wheelhouse/base';
import { ADMIN, fakeGateway } from '@wheelhouse/fixtures/gateway';
import { describe, expect, it } from 'vitest';
import { startGateway } from '../src/index.ts';
import { serve, temporaryFolder } from './serve.ts';

const click = { Kind: 'pointer-click', X: 1, Y: 2 };

describe('sessions', () => {
  it('starts one, with a token for each role and links that carry theirs in the fragment', async () => {
    const { call, url } = await serve();
    const { status, body } = await call(ADMIN, 'POST /v1/sessions', {
      providername: 'fake',
      StartUrl: 'https://a.test/',
    });
    expect(status).toBe(201);
    expect(Object.keys(body.Tokens)).toEqual(['Agent', 'Facilitator', 'Participant', 'Viewer']);
    expect(parseLink(body.Links.Viewer)).toEqual({ url, sessionID: body.SessionID, token: body.Tokens.Viewer });
    expect((await call(body.Tokens.Viewer, `GET /v1/sessions/${body.SessionID}`)).body).toMatchObject({
      ControlMode: 'Collaborative',
      FloorHolder: 'Agent',
      CurrentUrl: 'https://a.test/',
    });
    expect((await call(ADMIN, 'GET /v1/sessions')).body).toHaveLength(2);
    expect((await call('', 'GET /healthz')).status).toBe(200);
  });

  it('serves a session that the engine started, and reserves its own port while it listens', async () => {
    const { engine, gateway, call } = await serve();
    const { SessionID } = await engine.StartSession({ ProviderName: 'Fake' });
    const { Tokens } = await gateway.invite(SessionID);
    expect((await call(Tokens.Agent, `GET /v1/sessions/${SessionID}/tools`)).body[0].Name).toBe('browser_OpenUrl');
    expect([...engine.ReservedPorts]).toEqual([gateway.port]);
    await gateway.close();
    expect(engine.ReservedPorts.size).toBe(0);
  });

  it('refuses a port in use, and settings that are not addresses, by name', async () => {
    const { engine, gateway } = await serve();
    const start = (options) => startGateway({ engine, adminToken: ADMIN, ...options });
    await expect(start({ port: gateway.port })).rejects.toThrow(/EADDRINUSE.*--port/);
    await expect(start({ allowedOrigins: ['*'] })).rejects.toThrow('WHEELHOUSE_ALLOWED_ORIGINS');
    await expect(start({ publicUrl: 'example.test' })).rejects.toThrow('WHEELHOUSE_PUBLIC_URL');
    await expect(start({ adminToken: '' })).rejects.toThrow('WHEELHOUSE_TOKEN');
  });
});

describe('tokens', () => {
  it.each([
    ['POST /v1/sessions', []],
    ['GET /v1/sessions', []],
    ['GET S', ['Agent', 'Facilitator', 'Participant', 'Viewer']],
    ['POST S/participants', ['Facilitator']],
    ['GET S/links', ['Facilitator']],
    ['POST S/join', ['Facilitator', 'Participant', 'Viewer']],
    ['GET S/tools', ['Agent']],
    ['POST S/tools/browser_Back', ['Agent']],
    ['POST S/mcp', ['Agent']],
    ['POST S/control/request', ['Facilitator', 'Participant']],
    ['POST S/control/yield', ['Facilitator', 'Participant']],
    ['POST S/control/grant', ['Facilitator']],
    ['POST S/control/take', ['Facilitator']],
    ['POST S/input', ['Facilitator', 'Participant']],
    ['GET S/downloads', ['Agent', 'Facilitator', 'Participant']],
    ['GET S/downloads/d1', ['Agent', 'Facilitator', 'Participant']],
    ['DELETE S', ['Facilitator']],
  ])('%s is for the admin and %j', async (line, roles) => {
    const { call, Tokens } = await serve();
    const admitted = [];
    for (const [role, token] of Object.entries({ ...Tokens, Admin: ADMIN })) {
      const body = line === 'POST /v1/sessions' ? { ProviderName: 'Fake' } : undefined;
      if (![401, 403].includes((await call(token, line, body)).status)) admitted.push(role);
    }
    expect(admitted).toEqual([...roles, 'Admin']);
    expect((await call('', line)).status).toBe(401);
  });

  it("refuses a mistyped token, another server's and another session's", async () => {
    const { call, gateway, Tokens } = await serve();
    const elsewhere = await fakeGateway({ adminToken: 'a-different-token' });
    const sibling = await gateway.createSession({ ProviderName: 'Fake' });
    const refused = await call(Tokens.Viewer.slice(0, -4), 'GET S');
    expect(refused).toMatchObject({ status: 401, headers: { 'www-authenticate': 'Bearer' }, body: { status: 401 } });
    expect(refused.headers['content-type']).toContain('application/problem+json');
    expect((await call(elsewhere.Tokens.Viewer, 'GET S')).status).toBe(401);
    expect((await call(sibling.Tokens.Facilitator, 'GET S')).status).toBe(403);
  });

  it('die with their session', async () => {
    const { call, Tokens, browser } = await serve();
    expect((await call(Tokens.Agent, 'GET S/tools')).status).toBe(200);
    expect((await call(Tokens.Facilitator, 'DELETE S')).body).toEqual({ Ended: true });
    expect(browser.closes).toBe(1);
    expect((await call(Tokens.Agent, 'GET S/tools')).status).toBe(404);
  });

  it('give each person who opens a link an identity, which only a guest may rename', async () => {
    const { call, person, Tokens } = await serve();
    const join = async (token, body?) => (await call(token, 'POST S/join', body)).body;
    const [first, second] = [await join(Tokens.Participant), await join(Tokens.Participant)];
    expect([first.Name, second.Name, first.Role]).toEqual(['Guest 1', 'Guest 2', 'Participant']);
    expect(first.ParticipantID).not.toBe(second.ParticipantID);
    expect(await join(first.Token, { Name: 'Näme' })).toMatchObject({
      ParticipantID: first.ParticipantID,
      Name: 'Näme',
    });
    const named = await person('Customer');
    expect(await join(named.Token)).toMatchObject({ ParticipantID: named.ParticipantID, Name: 'Customer' });
    expect((await join(named.Token, { Name: 'Other' })).status).toBe(403);
  });
});

describe('the wheel', () => {
  it('goes to the longest waiting, whose input alone reaches the page, and back', async () => {
    const { call, person, Tokens, browser } = await serve();
    const [first, second] = [await person('First'), await person('Second')];
    expect((await call(Tokens.Facilitator, 'POST S/control/grant', { To: 'Human' })).status).toBe(409);
    await call(first.Token, 'POST S/control/request');
    await call(second.Token, 'POST S/control/request', {});
    expect((await call(first.Token, 'POST S/input', click)).status).toBe(409);
    expect((await call(Tokens.Facilitator, 'POST S/control/grant', { to: 'human' })).body.Holder.Name).toBe('First');

    expect((await call(second.Token, 'POST S/input', click)).body.detail).toContain('First is driving');
    expect((await call(ADMIN, 'POST S/input', click)).status).toBe(409);
    expect((await call(first.Token, 'POST S/input', click)).status).toBe(200);
    expect(browser.inputs).toEqual([click]);
    expect(await call(Tokens.Agent, 'POST S/tools/browser_Back')).toMatchObject({
      status: 200,
      body: { Success: false },
    });

    expect((await call(second.Token, 'POST S/control/yield')).body).toMatchObject({
      FloorHolder: 'Human',
      Requests: [],
    });
    expect((await call(first.Token, 'POST S/control/yield')).body.FloorHolder).toBe('Agent');
    expect((await call(Tokens.Agent, 'POST S/tools/browser_Back')).body.Success).toBe(true);
  });

  it('is taken by a facilitator in one call, ahead of the queue', async () => {
    const { call, Tokens } = await serve();
    await call(Tokens.Participant, 'POST S/control/request');
    const taken = { status: 200, body: { Holder: { Name: 'Facilitator' }, Requests: [{ Name: 'Participant' }] } };
    expect(await call(Tokens.Facilitator, 'POST S/control/take')).toMatchObject(taken);
    expect(await call(Tokens.Facilitator, 'POST S/control/take')).toMatchObject(taken);
  });

  it.each(['request', 'take'])('refuses to %s in a ViewOnly session', async (verb) => {
    const { call, Tokens } = await serve({}, { ControlModeOverride: 'ViewOnly' });
    expect(await call(Tokens.Facilitator, `POST S/control/${verb}`)).toMatchObject({
      status: 409,
      body: { detail: expect.stringContaining('ViewOnly') },
    });
  });
});

describe('bodies', () => {
  it.each(['application/json', 'application/x-www-form-urlencoded', 'text/plain', undefined])(
    'are JSON when labelled %s',
    async (type) => {
      const { call, Tokens } = await serve();
      const reply = await call(
        Tokens.Agent,
        'POST S/tools/browser_OpenUrl',
        '\uFEFF{"url":"https://a.test/é"}\r\n',
        type && { 'content-type': type },
      );
      expect(reply.body).toEqual({ Success: true, Output: expect.stringContaining('https://a.test/é') });
    },
  );

  it.each([
    ['POST S/control/grant', '{"To":', 400, 'JSON'],
    ['POST S/control/grant', { To: 'Robot' }, 400, 'To'],
    ['POST S/control/request', { Extra: 1 }, 400, 'Extra'],
    ['POST S/input', '['.repeat(40) + ']'.repeat(40), 400, 'nested'],
    ['POST /v1/sessions', { ProviderName: 'Absent' }, 400, 'Absent'],
    ['GET /v1/sessions/%zz', undefined, 400, '%zz'],
    ['GET /v2', undefined, 404, '/v2'],
    ['GET S/ws', undefined, 400, 'WebSocket'],
  ])('%s with %j is a %i problem that names the cause', async (line, body, status, cause) => {
    const { call } = await serve();
    expect(await call(ADMIN, line, body)).toMatchObject({
      status,
      body: { status, detail: expect.stringContaining(cause) },
    });
  });

  it('are refused past the limit without being read', async () => {
    const { call } = await serve();
    const reply = await call(ADMIN, 'POST S/input', undefined, { 'content-length': MAX_MESSAGE_BYTES + 1 });
    expect(reply).toMatchObject({ status: 413, body: { detail: expect.stringContaining('32 MiB') } });
  });

  it("leave a tool's wrong name or arguments to its own reply", async () => {
    const { call, Tokens } = await serve();
    for (const [tool, body] of [
      ['browser_Fly', {}],
      ['browser_OpenUrl', {}],
      ['browser_OpenUrl', [1]],
    ]) {
      expect(await call(Tokens.Agent, `POST S/tools/${tool as string}`, body)).toMatchObject({
        status: 200,
        body: { Success: false },
      });
    }
  });
});

describe('retries', () => {
  const key = { 'idempotency-key': 'one' };

  it('run a call once, whether or not the first has finished', async () => {
    const { call, Tokens, browser } = await serve();
    let finish;
    browser.respond = () => new Promise((resolve) => (finish = resolve));
    const back = () => call(Tokens.Agent, 'POST S/tools/browser_Back', {}, key);
    const overlapping = [back(), back()];
    await expect.poll(() => finish).toBeDefined();
    finish({ Success: true, Detail: 'Went back.' });
    const replies = [...(await Promise.all(overlapping)), await back()];
    expect(replies.map(({ body }) => body.Output)).toEqual(Array(3).fill('Went back.'));
    expect(browser.actions).toHaveLength(1);
    expect((await call(Tokens.Agent, 'POST S/tools/browser_Forward', {}, key)).status).toBe(400);
  });

  it("start one session, keep callers' ids apart, and run again what was refused", async () => {
    const { call, engine, Tokens } = await serve();
    for (const _ of [1, 2]) await call(ADMIN, 'POST /v1/sessions', { ProviderName: 'Fake' }, key);
    expect(engine.ActiveSessions).toHaveLength(2);
    const grant = () => call(Tokens.Facilitator, 'POST S/control/grant', { To: 'Human' }, key);
    expect((await grant()).status).toBe(409);
    expect((await call(Tokens.Participant, 'POST S/control/request', {}, key)).status).toBe(200);
    expect((await grant()).status).toBe(200);
  });

  it('cancel a call without an id when its caller hangs up', async () => {
    const { url, SessionID, Tokens, browser } = await serve();
    let signal;
    browser.respond = (_action, turn) => new Promise(() => (signal = turn.Signal));
    const headers = { authorization: `Bearer ${Tokens.Agent}` };
    const sent = request(`${url}/v1/sessions/${SessionID}/tools/back`, { method: 'POST', headers });
    sent.on('error', () => undefined).end();
    await expect.poll(() => signal?.aborted).toBe(false);
    sent.destroy();
    await expect.poll(() => signal.aborted).toBe(true);
  });
});

describe('Host and Origin', () => {
  const options = { publicUrl: 'https://browser.example.test/team/', allowedOrigins: ['https://Meet.example.test/'] };

  it.each([
    [{ host: 'localhost:9' }, 200],
    [{ host: '[::1]:9' }, 200],
    [{ host: 'Browser.example.test' }, 200],
    [{ host: 'other.example.test' }, 403],
    [{ host: 'localhost:9', origin: 'http://localhost:9' }, 200],
    [{ host: 'localhost:9', origin: 'http://localhost:10' }, 403],
    [{ origin: 'https://browser.example.test' }, 200],
    [{ origin: 'https://meet.example.test' }, 200],
    [{ origin: 'https://other.example.test' }, 403],
    [{ origin: 'null' }, 403],
  ])('%j gets %i', async (headers, status) => {
    const { call } = await serve(options);
    expect((await call(ADMIN, 'GET S', undefined, headers)).status).toBe(status);
  });

  it('answers the preflight of an allowed origin, and puts the public address in links', async () => {
    const { call, Links } = await serve(options);
    const origin = 'https://meet.example.test';
    const { status, headers } = await call('', 'OPTIONS S', undefined, {
      origin,
      'access-control-request-method': 'DELETE',
    });
    expect([status, headers['access-control-allow-origin']]).toEqual([204, origin]);
    expect(parseLink(Links.Viewer).url).toBe('https://browser.example.test/team');
  });

  it('serves the console under a strict policy, and makes it the live view', async () => {
    const consoleDir = temporaryFolder();
    for (const name of ['index.html', 'console.js', 'console.css', 'icon.svg'])
      writeFileSync(join(consoleDir, name), name);
    const { call, SessionID, handle, Links } = await serve({ ...options, consoleDir });
    const { body, headers } = await call('', `GET /s/${SessionID}`);
    expect(body).toBe('index.html');
    expect(headers['content-security-policy']).toMatch(
      /^default-src 'none'.*frame-ancestors 'self' https:\/\/meet.example.test$/,
    );
    expect(await handle.Session.GetLiveViewUrl()).toBe(Links.Viewer);
  });
});

it('runs a tool over MCP', async () => {
  const { call, Tokens, browser } = await serve();
  const message = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'browser_Back', arguments: {} } };
  const headers = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
  expect((await call(Tokens.Agent, 'POST S/mcp', message, headers)).status).toBe(200);
  expect(browser.actions).toEqual([{ Kind: 'back' }]);
});
