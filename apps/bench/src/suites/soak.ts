import { once } from 'node:events';
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { TIMED_OUT, WheelhouseError, ignore, within, type Defer } from '@wheelhouse/base';
import { SessionClient, type SessionConnection } from '@wheelhouse/client';
import { chromesOf, descendantsOf } from '../../../../fixtures/src/processes.ts';
import { spawnServer, temporaryFolder, type Bench, type Site } from '../measuring/bench.ts';
import { markdownTable, mustShow, verdict } from '../measuring/samples.ts';

/** Loaded into the server, so that it can be asked for its memory after a collection. */
const PROBE = `process.on('message', () => { gc(); gc(); process.send(process.memoryUsage()); }); process.channel.unref();`;

const EXIT_TIMEOUT_MS = 30_000;

type SoakedServer = Awaited<ReturnType<typeof startServer>>;

/** The built `wheelhouse serve`, with temporary and data folders of its own. */
async function startServer(defer: Defer, chrome: string) {
  const folder = temporaryFolder(defer);
  const scratch = join(folder, 'tmp');
  mkdirSync(scratch);
  const env = { TMPDIR: scratch, WHEELHOUSE_DATA_DIR: folder, WHEELHOUSE_CHROME: chrome };
  const flags = [
    '--expose-gc',
    '--import',
    `data:text/javascript,${encodeURIComponent(`if (globalThis.gc && process.channel) { ${PROBE} }`)}`,
  ];
  const { child, exited, pid, admin } = await spawnServer(env, flags);
  return {
    admin,
    pid,
    async memory() {
      child.send('memory');
      return ((await once(child, 'message')) as [NodeJS.MemoryUsage])[0];
    },
    /** Stops it, and says what it left: processes, and temporary files. */
    async stop() {
      const children = descendantsOf(pid).map((found) => found.pid);
      child.kill('SIGINT');
      if ((await within(exited, EXIT_TIMEOUT_MS)) === TIMED_OUT) child.kill('SIGKILL');
      await exited;
      const alive = descendantsOf(0).filter((found) => children.includes(found.pid) || found.command.includes(scratch));
      const left = [...alive.map(({ command }) => command.slice(0, 80)), ...readdirSync(scratch)];
      return child.signalCode === 'SIGKILL' ? ['the server, which did not exit', ...left] : left;
    },
  };
}

const CYCLES_PER_ROUND = 200;
const CYCLES_AT_ONCE = 3;
const BUSY_SESSIONS = 20;
const BUSY_MS_PER_ROUND = 24_000;
const FAULT_EVERY_MS = 3000;
/** Longer than any deadline of the server's own. */
const HUNG_MS = 120_000;

const pick = <T>(items: T[]): T | undefined => items[Math.floor(Math.random() * items.length)];

class Soak {
  readonly counts = { cycles: 0, calls: 0, failed: 0, hung: 0, frames: 0, faults: 0 };

  constructor(
    private readonly server: SoakedServer,
    private readonly site: Site,
  ) {}

  async cycles(count: number): Promise<void> {
    const target = this.counts.cycles + count;
    const lane = async () => {
      while (this.counts.cycles < target) {
        const visit = ++this.counts.cycles;
        const { SessionID } = await this.server.admin.call('createSession', { StartUrl: this.site.small(visit) });
        const session = this.server.admin.session(SessionID);
        mustShow(
          (await session.call('callTool', { Name: 'browser_Click', Arguments: { text: 'Add' } })).Output,
          'Count 1.',
        );
        await session.call('endSession');
        if (visit % 50 === 0) console.error(`${visit} session cycles`);
      }
    };
    await Promise.all(Array.from({ length: CYCLES_AT_ONCE }, lane));
  }

  /** The clock starts once all of the sessions are up. */
  async busy(ms: number): Promise<void> {
    const sessions: BusySession[] = [];
    while (sessions.length < BUSY_SESSIONS) sessions.push(await this.#openSession());
    const until = Date.now() + ms;
    const faults = async () => {
      for (; Date.now() < until; await setTimeout(FAULT_EVERY_MS)) this.#injectFault();
    };
    await Promise.all([faults(), ...sessions.map((session) => this.#keepBusy(session, until))]);
  }

  async #openSession(): Promise<BusySession> {
    const { admin } = this.server;
    const { SessionID, Tokens, Links } = await admin.call('createSession', { StartUrl: this.site.small(0) });
    const viewer = await (await SessionClient.join(Links.Facilitator)).connect();
    viewer.on('media-data', () => {
      this.counts.frames++;
      viewer.call('acknowledgeFrame').catch(ignore);
    });
    await viewer.call('openFrames');
    return { agent: admin.session(SessionID, Tokens.Agent), viewer };
  }

  async #keepBusy(session: BusySession, until: number): Promise<void> {
    const options = { TimeoutMs: HUNG_MS };
    while (Date.now() < until) {
      // A session whose browser was killed too often has ended.
      if (session.viewer.status !== 'open') session = await this.#openSession().catch(() => session);
      const { agent, viewer } = session;
      const tool = (Name: string, Arguments: object, more = {}) =>
        agent.call('callTool', { Name, Arguments }, { ...options, ...more });
      const takeOver = async () => {
        await viewer.call('takeControl', {}, options);
        await viewer.call('sendInput', { Kind: 'pointer-click', X: 20, Y: 120 }, options);
        return viewer.call('yieldControl', {}, options);
      };
      const calls: (() => Promise<object>)[] = [
        () => tool('browser_Click', { text: 'Add' }),
        () => tool('browser_Fill', { fields: [{ label: 'Name', value: String(Math.random()) }] }),
        () => tool('browser_OpenUrl', { url: this.site.small(1) }),
        () => tool('browser_Screenshot', {}),
        () => viewer.call('setRecording', { On: Math.random() < 0.3 }, options),
        () => tool('browser_Wait', { ms: 5000 }, { Signal: AbortSignal.timeout(50) }),
        () => Promise.all([tool('browser_Type', { selector: 'input', text: 'typing' }), takeOver()]),
      ];
      await this.#count(pick(calls)?.());
    }
    await this.#count(session.viewer.call('endSession', {}, options));
    session.viewer.close();
  }

  async #count(call: Promise<object> | undefined): Promise<void> {
    const start = Date.now();
    this.counts.calls++;
    try {
      const result = await call;
      if (result && 'Success' in result && !result.Success) this.counts.failed++;
    } catch (error) {
      if (!(error instanceof WheelhouseError)) throw error;
      this.counts[Date.now() - start >= HUNG_MS ? 'hung' : 'failed']++;
    }
  }

  #injectFault(): void {
    const own = descendantsOf(this.server.pid);
    const having = (part: string) => own.filter(({ command }) => command.includes(part)).map(({ pid }) => pid);
    const victim = pick(
      pick([
        chromesOf(this.server.pid),
        having('--type=renderer'),
        having('mediasoup-worker'),
        having('--type=utility'),
        having('encoder.js'),
        having('recorder.js'),
      ]) ?? [],
    );
    try {
      if (victim && process.kill(victim, 'SIGKILL')) this.counts.faults++;
    } catch {
      // It had exited by itself meanwhile.
    }
  }
}

interface BusySession {
  agent: SessionClient;
  viewer: SessionConnection;
}

/** Many short sessions, and many busy ones whose processes are killed at random. Both once to warm up, then in full. */
export default async function soak({ chrome, site, rounds, defer }: Bench): Promise<string> {
  const server = await startServer(defer, chrome);
  const run = new Soak(server, site);
  const measure = async () => {
    await run.cycles(CYCLES_PER_ROUND / 10);
    await run.busy(BUSY_MS_PER_ROUND);
    await run.cycles(CYCLES_PER_ROUND * 0.9);
    const warm = await server.memory();
    await run.busy(BUSY_MS_PER_ROUND * (rounds - 1));
    await run.cycles(CYCLES_PER_ROUND * (rounds - 1));
    // Only the warm spare should be left.
    return { warm, last: await server.memory(), strays: chromesOf(server.pid).length - 1 };
  };
  const { warm, last, strays } = await measure().catch(async (error: unknown) => {
    await server.stop();
    throw error;
  });
  const left = await server.stop();
  const { cycles, calls, failed, hung, frames, faults } = run.counts;
  const growths = (['heapUsed', 'rss'] as const).map((part) => ({
    part,
    percent: (last[part] / warm[part] - 1) * 100,
  }));
  const megabytes = (bytes: number) => Math.round(bytes / 1024 ** 2);
  if (hung + strays + left.length > 0 || growths.some(({ percent }) => percent > 10)) process.exitCode = 1;
  return markdownTable(
    ['Soak', 'Result'],
    [
      ['Session cycles', String(cycles)],
      [`Calls in ${BUSY_SESSIONS} busy sessions`, `${calls}, of which ${failed} failed or were cancelled`],
      ['Frames shown, and processes killed', `${frames}, ${faults}`],
      ['Hung calls', verdict(hung, 0)],
      ['Leftover processes and files', `${verdict(Math.max(strays, 0) + left.length, 0)} ${left.join(', ')}`],
      ...growths.map(({ part, percent }) => [
        `Growth of ${part} after warm-up (${megabytes(warm[part])} to ${megabytes(last[part])} MB)`,
        verdict(percent, 10, '%'),
      ]),
    ],
  );
}
