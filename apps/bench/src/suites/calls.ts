import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import {
  DEFAULT_PROVIDER_NAME,
  type OperationInput,
  type OperationName,
  type OperationOutput,
  type ToolName,
} from '@wheelhouse/base';
import { MediaServer } from '@wheelhouse/media';
import { RemoteBrowserChannel, type RemoteBrowserEngine } from '@wheelhouse/server';
import { createEngine, temporaryFolder, type Bench, type Site } from '../measuring/bench.ts';
import { openInterfaces, type Interfaces, type ToolCaller } from '../measuring/interfaces.ts';
import { Samples, format, markdownTable, mustShow } from '../measuring/samples.ts';

const BUSY_SESSIONS = 10;
const BUSY_GAP_MS = 1000;
const [SMALL, LARGE, BUSY] = ['small', 'large', 'busy'];

/** Each makes a call a second, every fourth a page load, for as long as `work` takes. */
async function besideBusySessions(engine: RemoteBrowserEngine, site: Site, work: () => Promise<void>): Promise<void> {
  const channels: RemoteBrowserChannel[] = [];
  while (channels.length < BUSY_SESSIONS)
    channels.push(new RemoteBrowserChannel(await engine.StartSession({ ProviderName: DEFAULT_PROVIDER_NAME })));
  const done = new AbortController();
  const keepBusy = async (channel: RemoteBrowserChannel, index: number) => {
    await setTimeout((index * BUSY_GAP_MS) / BUSY_SESSIONS);
    for (let calls = 0; !done.signal.aborted; calls++) {
      const [{ Output }] = await Promise.all([
        calls % 4 === 0
          ? channel.ExecuteServerTool('browser_OpenUrl', { url: site.small(calls) })
          : channel.ExecuteServerTool('browser_Click', { text: 'Add' }),
        setTimeout(BUSY_GAP_MS),
      ]);
      mustShow(Output, `Count ${calls % 4}`);
    }
  };
  const working = setTimeout(3 * BUSY_GAP_MS).then(work);
  await Promise.all([...channels.map(keepBusy), working.finally(() => done.abort())]);
}

/** Every tool and operation through every interface: on a small page, on a large one, and beside busy sessions. */
export default async function calls({ site, chrome, rounds, defer }: Bench): Promise<string> {
  const folder = temporaryFolder(defer);
  const engine = createEngine(defer, chrome, {
    AuditDir: join(folder, 'audit'),
    ProfilesDir: join(folder, 'profiles'),
  });
  const media = new MediaServer({ listenIp: '127.0.0.1' });
  defer(() => media.close());
  const ways = await openInterfaces(defer, { engine, media, recordingsDir: join(folder, 'recordings') });
  const [tools, operations] = [new Samples(), new Samples()];
  const sockets = ['HTTP', 'WebSocket'] as const;

  async function measure(setting: string): Promise<void> {
    for (let round = 0; round < rounds; round++) {
      for (const [way, call] of Object.entries(ways.tools))
        await callEveryTool(call, site.workbench(setting === LARGE), (name, work) =>
          tools.time(name, way + setting, work),
        );
      for (const way of setting === LARGE ? [] : sockets)
        await callEveryOperation(ways, way, site.download, (name, work) => operations.time(name, way + setting, work));
    }
  }

  await measure(SMALL);
  await measure(LARGE);
  await besideBusySessions(engine, site, () => measure(BUSY));
  const table = (samples: Samples, columns: readonly string[], settings: string[]) =>
    markdownTable(
      [`p50 in ms: ${settings.join(' / ')}`, ...columns],
      samples.rows.map((row) => [
        `\`${row}\``,
        ...columns.map((way) => {
          const times = settings.map((setting) => samples.percentile(row, way + setting));
          return times.some(Number.isNaN) ? '' : times.map(format).join(' / ');
        }),
      ]),
    );
  return `${table(tools, Object.keys(ways.tools), [SMALL, LARGE, BUSY])}\n\n${table(operations, sockets, [SMALL, BUSY])}`;
}

/** Those that run a model are timed by the goals suite. */
type TimedTool = Exclude<ToolName, 'browser_AchieveGoal' | 'browser_StopGoal' | 'browser_DoTask'>;
type Step = [args: Record<string, unknown>, effect: string, before?: [ToolName, Record<string, unknown>]];

const stepsAt = (url: string): Record<TimedTool, Step> => ({
  browser_OpenUrl: [{ url }, 'button "Press"'],
  browser_Inspect: [{}, 'button "Press"'],
  browser_GetPageText: [{}, 'Box'],
  browser_Screenshot: [{}, 'iVBOR'],
  browser_Hover: [{ selector: '#press' }, 'HOVERED'],
  browser_Click: [{ text: 'Press' }, 'PRESSED'],
  browser_Wait: [{ text: 'PRESSED' }, 'PRESSED'],
  browser_Fill: [{ fields: [{ label: 'Words', value: 'filled' }] }, 'FILLED'],
  browser_Type: [{ selector: '#words', text: ' ten keys.' }, 'TEN KEYS.'],
  browser_Key: [{ key: 'Escape' }, 'ESCAPED'],
  browser_Batch: [
    {
      steps: [
        { tool: 'Click', args: { text: 'Press' } },
        { tool: 'Fill', args: { fields: [{ label: 'Words', value: 'batched' }] } },
      ],
    },
    'BATCHED',
  ],
  browser_Drag: [{ from: { selector: '#box' }, to: { selector: '#bin' } }, 'DROPPED'],
  browser_Upload: [{ selector: '#file', files: [{ name: 'note.txt', text: 'A note' }] }, 'NOTE.TXT'],
  browser_Dialog: [{ accept: true }, 'ANSWER TRUE', ['browser_Click', { selector: '#ask' }]],
  browser_Back: [{}, 'AT START', ['browser_Click', { selector: '#on' }]],
  browser_Forward: [{}, 'AT #ON'],
  browser_Tabs: [{ action: 'list' }, 'Workbench'],
  browser_Resize: [{ width: 1200, height: 720 }, 'WIDTH 1200'],
  browser_Scroll: [{ deltaY: 1200 }, 'Far down', ['browser_Resize', { width: 1280, height: 720 }]],
  browser_RequestHelp: [{ reason: 'Please look' }, 'see your reason'],
});

/** Calls every tool once, on the workbench at `url`. */
export async function callEveryTool(
  way: ToolCaller,
  url: string,
  time: <T>(name: string, work: () => Promise<T>) => Promise<T>,
): Promise<void> {
  for (const [name, [args, effect, before]] of Object.entries(stepsAt(url))) {
    if (before) await way(...before);
    mustShow(await time(name, () => way(name, args)), effect);
  }
  await way('browser_OpenUrl', { url: 'about:blank' });
}

type Caller = { call(name: never, input: never): Promise<unknown> };

/**
 * Calls the operations once each, as the admin. One that is refused throws. Those of goals and of video signalling are
 * timed by their own suites.
 */
async function callEveryOperation(
  { admin, session, socket, tools }: Interfaces,
  way: 'HTTP' | 'WebSocket',
  downloadUrl: string,
  time: <T>(name: string, work: () => Promise<T>) => Promise<T>,
): Promise<void> {
  const on =
    (caller: Caller) =>
    <Name extends OperationName>(name: Name, input?: OperationInput<Name>, row: string = name) =>
      time(row, () => caller.call(name as never, input as never)) as Promise<OperationOutput<Name>>;
  const call = on(way === 'HTTP' ? session : socket);

  for (const name of ['getSession', 'getLinks', 'getAdminLinks', 'listTools', 'getAudit'] as const) await call(name);
  await call('revokeLink', { Role: 'Viewer' });
  await call('updateContext', { Context: { code: 'one-time-code' }, ContextDomains: ['example.com'] });
  const { ParticipantID } = await call('addParticipant', { Name: 'Guest', Role: 'Participant' });
  await call('removeParticipant', { ParticipantID });
  await call('requestControl');
  await call('declineControl', {});
  await call('requestControl');
  await call('grantControl', { To: 'Human' });
  await call('sendInput', { Kind: 'pointer-move', X: 10, Y: 10 });
  await call('yieldControl');
  await call('takeControl');
  for (const Private of [true, false]) await call('setPrivate', { Private });
  await call('yieldControl');
  await call('setRecording', { On: true }, 'setRecording, on');
  await tools.Library('browser_Wait', { ms: 500 });
  await call('setRecording', { On: false }, 'setRecording, off');
  const [recording] = await call('listRecordings');
  await tools.Library('browser_OpenUrl', { url: downloadUrl });
  const [download] = await call('listDownloads');
  if (way === 'WebSocket') return;

  // Over a WebSocket it would change who is calling.
  await call('join', { Name: 'Guest' });
  await call('getRecording', { RecordingID: recording?.RecordingID ?? '' });
  await call('getDownload', { DownloadID: download?.DownloadID ?? '' });
  const { SessionID } = await on(admin)('createSession', { Profile: 'bench' }, 'createSession, cold');
  for (const name of ['listSessions', 'listProviders', 'listProfiles'] as const) await on(admin)(name);
  await on(admin.session(SessionID))('endSession');
  await on(admin)('deleteProfile', { Name: 'bench' });
}
