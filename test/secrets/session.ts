import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { serveSite } from '@wheelhouse/fixtures';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { RemoteBrowserChannel, RemoteBrowserEngine } from '../../src/index.ts';

export const CUSTOMER = { ParticipantID: 'customer', Name: 'Customer', Role: 'Participant' };

/** A person at the wheel. What they alone are told is in `told`. */
export function personOn(handle, person = CUSTOMER) {
  const told = [];
  handle.Connect(person, (message) => told.push(message));
  const send = (input) => expect(handle.RouteHumanInput(input, person.ParticipantID)).toBeUndefined();
  return {
    told,
    send,
    take({ inPrivate = false } = {}) {
      handle.TakeControl(person);
      if (inPrivate) handle.SetPrivate(true, person);
    },
    click: (X, Y) => send({ Kind: 'pointer-click', X, Y }),
    press: (...keys) => keys.forEach((Key) => send({ Kind: 'key', Key })),
    /** Key by key. A tab and a line end are the Tab and Enter keys. */
    type: (text) => Array.from(text, (key) => send({ Kind: 'key', Key: { '\t': 'Tab', '\n': 'Enter' }[key] ?? key })),
    /** Resolves once their own address bar would show this. */
    arrives: (path) => expect.poll(() => handle.StateFor(person.ParticipantID).CurrentUrl).toContain(path),
    handBack: async () => expect(await handle.HandBack(person.ParticipantID)).toBeUndefined(),
  };
}

/** A site, and sessions on a real Chrome that last until their test finishes. */
export function useSessions() {
  const folder = mkdtempSync(join(tmpdir(), 'secrets-'));
  const engine = new RemoteBrowserEngine({ AllowPrivate: true, Providers: [], AuditDir: folder, DownloadsDir: folder });
  let pages = 0;
  const world = {
    engine,
    async start(options) {
      const handle = await engine.StartSession({ ProviderName: 'Self-Hosted Chrome', ...options });
      onTestFinished(() => engine.EndSession(handle.SessionID).then(() => undefined));
      const channel = new RemoteBrowserChannel({ Session: handle.Session, Features: handle.Features });
      const said = [];
      async function call(tool, args?) {
        const result = await channel.ExecuteServerTool(`browser_${tool}`, args);
        said.push(result.Output);
        return result;
      }
      const audit = () => readFileSync(join(folder, `${handle.SessionID}.jsonl`), 'utf8');
      const everything = () => JSON.stringify([said, handle.Events.After(0), handle.State, audit()]);
      /** Each place where the pattern has come out, with what stands around it. Ids, times and ports are left out. */
      const leaks = (pattern) =>
        everything()
          .replace(/[\da-f-]{36}|\b1\d{12}\b|(?<=127\.0\.0\.1|localhost):\d+/g, '')
          .match(new RegExp(`.{0,120}(${pattern.source}).{0,40}`, 'gi')) ?? [];
      const output = async (tool, args?) => (await call(tool, args)).Output;
      return { handle, call, output, audit, everything, leaks };
    },
    /** Starts a session on this page, with a customer connected. */
    async open(html, options = {}) {
      const path = `/page-${++pages}`;
      world.site.routes[path] = html;
      const session = await world.start({ StartUrl: world.site.url + path, ...options });
      return { ...session, person: personOn(session.handle), url: world.site.url + path };
    },
  };
  beforeAll(async () => void (world.site = await serveSite()));
  afterAll(async () => {
    await Promise.all([engine.Close(), world.site.close()]);
    rmSync(folder, { recursive: true });
  });
  return world;
}
