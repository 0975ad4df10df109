import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { SessionInvitation } from '@wheelhouse/base';
import { assetPath } from './assets.ts';

/** The sample site needs a port of its own, since no page may reach the gateway's. */
export async function serveDemoSite(): Promise<{ url: string; close: () => void }> {
  const page = await readFile(assetPath('demo.html'));
  const server = createServer((_request, response) =>
    response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(page),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/`,
    close: () => server.close().closeAllConnections(),
  };
}

export function describeDemo(url: string, { SessionID, Tokens, Links }: SessionInvitation): string {
  const fields = [
    { label: 'To', value: 'North Sound' },
    { label: 'Passengers', value: '3' },
    { label: 'Bring a bicycle', value: true },
  ];
  return `
A session is open on the sample site. Watch it, and take the wheel:

  Facilitator  ${Links.Facilitator}

  Participant  ${Links.Participant}

  Viewer       ${Links.Viewer}

Act as the agent, from another terminal:

  curl ${url}/v1/sessions/${SessionID}/tools/browser_Fill \\
    -H 'Authorization: Bearer ${Tokens.Agent}' \\
    -H 'Content-Type: application/json' \\
    -d '${JSON.stringify({ fields })}'

Or watch a whole goal. This one is a replay of a saved trace, so it needs no model and no key:

  curl ${url}/v1/sessions/${SessionID}/goals \\
    -H 'Authorization: Bearer ${Tokens.Agent}' \\
    -H 'Content-Type: application/json' \\
    -d '@${assetPath('demo-goal.json').replaceAll("'", "'\\''")}'

Press Ctrl+C to stop.`;
}
