import { once } from 'node:events';
import { json } from 'node:stream/consumers';
import { operations } from '@wheelhouse/base';
import { ADMIN } from '@wheelhouse/fixtures/gateway';
import { expect, it } from 'vitest';
import { WebSocket } from 'ws';
import { serve } from './serve.ts';

const refusal = { status: 400, detail: expect.stringContaining('query parameters. unknown field "stray"') };

it('refuses an unknown query parameter on every operation and on MCP, and does nothing', async () => {
  const { call, handle, engine, browser } = await serve();
  const lines = Object.values(operations).flatMap(({ Http }) =>
    Http ? `${Http.Method} ${Http.Path.replace('/v1/sessions/:SessionID', 'S').replace(/:\w+/, 'browser_Back')}` : [],
  );
  for (const line of [...lines, 'POST S/mcp', 'GET S/mcp'])
    expect((await call(ADMIN, `${line}?stray=1`)).body, line).toMatchObject(refusal);
  expect([engine.ActiveSessions, browser.actions]).toEqual([[handle], []]);
});

it.each(['ws', 'voice', 'cdp'])('refuses one on the WebSocket %s', async (name) => {
  const { url, SessionID } = await serve();
  const socket = new WebSocket(`${url}/v1/sessions/${SessionID}/${name}?stray=1`, {
    headers: { authorization: `Bearer ${ADMIN}` },
  });
  const [, response] = await once(socket, 'unexpected-response');
  expect(await json(response)).toMatchObject(refusal);
});

it('takes WithParts for a tool, in any letter case, but not for MCP', async () => {
  const { call } = await serve();
  const { body } = await call(ADMIN, 'POST S/tools/browser_Back?withparts=true');
  expect(body).toEqual({ Success: true, Output: body.Parts.Output, Parts: { Output: expect.any(String), Notes: [] } });
  expect((await call(ADMIN, 'POST S/mcp?WithParts=true')).body.detail).toContain('unknown field "WithParts"');
});
