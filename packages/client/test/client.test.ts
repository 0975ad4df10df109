import { ADMIN, fakeGateway, flakyLine } from '@wheelhouse/fixtures/gateway';
import { describe, expect, it, onTestFinished } from 'vitest';
import { SessionClient, WheelhouseClient } from '../src/index.ts';

async function connected(role, options?) {
  const served = await fakeGateway();
  const line = await flakyLine(served.gateway.port);
  const session = new SessionClient({ url: line.url, sessionID: served.SessionID, token: served.Tokens[role] });
  const connection = await session.connect(options);
  onTestFinished(() => connection.close());
  return { ...served, line, session, connection };
}

describe('over HTTP', () => {
  it('starts a session, runs tools, joins by a link and ends it', async () => {
    const { url } = await fakeGateway();
    const server = new WheelhouseClient({ url: `${url}/`, token: ADMIN });
    const { SessionID, Tokens, Links } = await server.call('createSession', { ProviderName: 'Fake' });
    const tools = await server.session(SessionID, Tokens.Agent).tools();
    expect(tools.GetServerToolDefinitions().map(({ Name }) => Name)).toContain('browser_Click');
    for (const args of [{ url: 'https://a.test/' }, '{"url":"https://a.test/"}']) {
      expect(await tools.ExecuteServerTool('browser_OpenUrl', args)).toEqual({
        Success: true,
        Output: expect.stringContaining('a.test'),
      });
    }
    const guest = await SessionClient.join(Links.Participant, 'Customer');
    expect((await guest.call('requestControl')).Requests[0].Name).toBe('Customer');
    await expect(guest.call('endSession')).rejects.toMatchObject({ Code: 'forbidden' });
    await server.session(SessionID).call('endSession');
    expect(await tools.ExecuteServerTool('browser_Back')).toEqual({
      Success: false,
      Output: expect.stringContaining('ended'),
    });
  });

  it('names the address that does not answer, and a link that is cut short', async () => {
    const { session, line, Links } = await connected('Viewer');
    line.cut();
    await expect(session.call('getSession')).rejects.toThrow(`No reply from Wheelhouse at ${line.url}`);
    await expect(session.connect()).rejects.toThrow(`No reply from Wheelhouse at ${line.url}`);
    await expect(SessionClient.join(Links.Viewer.split('#')[0])).rejects.toThrow('incomplete');
  });
});

describe('over a WebSocket', () => {
  it("keeps a state equal to the server's, and delivers each event once across a drop", async () => {
    const { connection, line, handle, report, browser } = await connected('Participant');
    const seen = [];
    connection.on('event', ({ Sequence }) => seen.push(Sequence));
    await connection.call('requestControl');
    line.cut();
    await expect.poll(() => connection.status).toBe('reconnecting');
    handle.GrantControl('Human');
    line.mend();
    await expect.poll(() => connection.driving).toBe(true);
    browser.url = 'https://a.test/';
    report({ Type: 'page', Url: browser.url, Title: 'A' });
    report({ Type: 'viewport', Viewport: { Width: 400, Height: 300 } });
    report({ Type: 'dialog', Dialog: { Kind: 'alert', Message: 'Hello' } });
    await connection.call('yieldControl');
    // The first event was its own arrival.
    expect(seen).toEqual(handle.Events.After(1).map(({ Sequence }) => Sequence));
    expect(connection.state).toEqual(handle.State);
  });

  it('gets the reply of a call that a drop interrupted, without running it twice', async () => {
    const { connection, line, browser } = await connected('Agent');
    let finish;
    browser.respond = () => new Promise((resolve) => (finish = resolve));
    const reply = (await connection.tools()).ExecuteServerTool('browser_Click', { text: 'Pay' });
    await expect.poll(() => finish).toBeDefined();
    line.cut();
    await expect.poll(() => connection.status).toBe('reconnecting');
    finish({ Success: true, Detail: 'Paid.' });
    line.mend();
    expect(await reply).toEqual({ Success: true, Output: 'Paid.' });
    expect(browser.actions).toHaveLength(1);
  });

  it.each(['on its first socket', 'after a drop'])('stops a cancelled call in the browser, %s', async (when) => {
    const { connection, line, browser } = await connected('Agent');
    let signal;
    browser.respond = (_action, turn) => new Promise(() => (signal = turn.Signal));
    const cancel = new AbortController();
    const reply = (await connection.tools()).ExecuteServerTool('browser_Back', {}, { Signal: cancel.signal });
    await expect.poll(() => signal).toBeDefined();
    if (when === 'after a drop') {
      line.cut();
      line.mend();
      await connection.call('getSession');
    }
    cancel.abort();
    expect(await reply).toEqual({ Success: false, Output: 'The call was cancelled.' });
    await expect.poll(() => signal.aborted).toBe(true);
  });

  it('keeps the identity that it joined with across a drop', async () => {
    const { connection, line } = await connected('Participant');
    await connection.call('join', { Name: 'Customer' });
    expect((await connection.call('requestControl')).Requests[0].Name).toBe('Customer');
    line.cut();
    line.mend();
    expect((await connection.call('yieldControl')).Requests).toEqual([]);
    expect(connection.identity.Name).toBe('Customer');
  });

  it.each(['connected', 'away'])('learns of an end that came while it was %s', async (when) => {
    const { connection, line, engine, SessionID } = await connected('Viewer');
    if (when === 'away') line.cut();
    await engine.EndSession(SessionID);
    line.mend();
    await expect.poll(() => connection.status).toBe('ended');
    await expect(connection.call('getSession')).rejects.toThrow('has ended');
  });

  it('settles its calls by their deadline, or when it gives up', async () => {
    const { connection, line } = await connected('Viewer', { reconnectForMs: 300 });
    line.cut();
    const [timed, patient] = [connection.call('getSession', {}, { TimeoutMs: 1 }), connection.call('getSession')];
    await expect(timed).rejects.toThrow('no reply within 1 ms');
    await expect(patient).rejects.toMatchObject({ Code: 'unavailable' });
    expect(connection.status).toBe('closed');
  });
});
