import { mkdtempSync, rmSync } from 'node:fs';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ADMIN, fakeGateway } from '@wheelhouse/fixtures/gateway';
import { onTestFinished } from 'vitest';

export async function serve(options?, sessionOptions?) {
  const served = await fakeGateway(options, sessionOptions);
  /** `S` in a path stands for the session. */
  const call = (token, line, body?, headers = {}) =>
    new Promise((resolve, reject) => {
      const [method, path] = line.replace(' S', ` /v1/sessions/${served.SessionID}`).split(' ');
      const all = { ...(token && { authorization: `Bearer ${token}` }), ...headers };
      const sent = request(served.url + path, { method, headers: all, agent: false }, async (response) => {
        const text = Buffer.concat(await response.toArray()).toString();
        const json = response.headers['content-type']?.includes('json');
        resolve({ status: response.statusCode, headers: response.headers, body: json ? JSON.parse(text) : text });
      });
      sent.on('error', reject).end(typeof body === 'object' ? JSON.stringify(body) : body);
    });
  const person = async (Name, Role = 'Participant') => (await call(ADMIN, 'POST S/participants', { Name, Role })).body;
  return { ...served, call, person };
}

export function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'gateway-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
