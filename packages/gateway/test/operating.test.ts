import { readFileSync } from 'node:fs';
import { get as httpGet } from 'node:http';
import { operations, serverOperations } from '@wheelhouse/base';
import { WheelhouseClient } from '@wheelhouse/client';
import { ADMIN, fakeGateway } from '@wheelhouse/fixtures/gateway';
import Ajv from 'ajv/dist/2020.js';
import { pino } from 'pino';
import { expect, it } from 'vitest';
import { metricOf } from '../../../fixtures/src/fake-cluster.ts';
import { fakeGoalEngine, oneStepThenWait } from '../../../fixtures/src/fake-goal-engine.ts';
import { temporaryFolder } from './serve.ts';

const OPEN = { Name: 'browser_OpenUrl', Arguments: { url: 'https://example.test/private-path' } };
const as = ({ url, SessionID, Tokens }, role) =>
  new WheelhouseClient({ url, token: ADMIN }).session(SessionID, Tokens[role]);
const get = ({ url }, path, token = '') => fetch(url + path, { headers: { authorization: `Bearer ${token}` } });

it('counts tools, hand-overs, refusals, frames, tokens and sessions', async () => {
  fakeGoalEngine(() => ({ Usage: { ModelCalls: 2, InputTokens: 900, CachedInputTokens: 600, OutputTokens: 40 } }));
  const served = await fakeGateway({}, {}, { MaxSessions: 4 });
  await as(served, 'Agent').call('callTool', OPEN);
  await as(served, 'Agent').call('callTool', { Name: 'made up' });
  await served.handle.Goals.Achieve('Find it');
  await as(served, 'Participant').call('requestControl');
  await as(served, 'Facilitator').call('grantControl', { To: 'Human' });
  await as(served, 'Participant').call('yieldControl');
  await expect(as(served, 'Viewer').call('takeControl')).rejects.toThrow('may not');
  served.report({ Type: 'blocked', Host: 'ads.test', Reason: 'Blocked.' });
  await served.engine.PipeScreencastToTrack(served.SessionID, () => undefined);
  for (const SequenceNumber of [1, 2]) served.browser.sink({ DataBase64: '', Width: 1, Height: 1, SequenceNumber });

  const expected = {
    'tool_seconds_count{tool="browser_OpenUrl",success="true"}': 1,
    'tool_seconds_count{tool="unknown",success="false"}': 1,
    'handover_seconds_count{to="Human"}': 1,
    'handover_seconds_count{to="Agent"}': 1,
    wheel_wait_seconds_count: 1,
    'refusals_total{kind="call"}': 1,
    'refusals_total{kind="network"}': 1,
    'http_failures_total{status="403"}': 1,
    'model_tokens_total{use="goal",kind="input"}': 300,
    'model_tokens_total{use="goal",kind="cached_input"}': 600,
    'model_tokens_total{use="goal",kind="output"}': 40,
    'goals_total{status="Completed"}': 1,
    'sessions_started_total{provider="Fake"}': 1,
    frames_total: 2,
    sessions: 1,
    session_room: 3,
    session_load: 0.25,
  };
  for (const [sample, value] of Object.entries(expected)) expect(await metricOf(served, sample), sample).toBe(value);
});

it("shows metrics to the admin and the scraper only, and the scraper's token opens nothing else", async () => {
  const served = await fakeGateway({ metricsToken: 'scraper' });
  const tokens = [ADMIN, 'scraper', served.Tokens.Facilitator, 'wrong', ''];
  const statuses = await Promise.all(tokens.map(async (token) => (await get(served, '/metrics', token)).status));
  expect(statuses).toEqual([200, 200, 403, 401, 401]);
  expect((await get(served, '/v1/sessions', 'scraper')).status).toBe(401);
});

it('has every metric in the manual', async () => {
  const manual = readFileSync(new URL('../../../docs/deploy.md', import.meta.url), 'utf8');
  const names = (await (await get(await fakeGateway(), '/metrics', ADMIN)).text()).match(/(?<=# TYPE wheelhouse_)\w+/g);
  expect(names.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});

it('stays alive but is not ready while it drains', async () => {
  const served = await fakeGateway();
  const probe = () => Promise.all(['/livez', '/healthz'].map(async (path) => (await get(served, path)).status));
  expect(await probe()).toEqual([200, 200]);
  await served.gateway.drain(1);
  expect(await probe()).toEqual([200, 503]);
});

it('answers probes and scrapers, and nobody else, under any host name', async () => {
  const { url } = await fakeGateway();
  const options = { agent: false, headers: { host: 'node-1:8787', authorization: `Bearer ${ADMIN}` } };
  const statusOf = (path) =>
    new Promise((resolve) => httpGet(url + path, options, (response) => resolve(response.resume().statusCode)));
  const paths = ['/livez', '/healthz', '/metrics', '/openapi.json', '/v1/sessions'];
  expect(await Promise.all(paths.map(statusOf))).toEqual([200, 200, 200, 403, 403]);
});

it("logs a session's life under its id, with no token and no address of a page", async () => {
  const lines = [];
  const served = await fakeGateway({ logger: pino({ level: 'debug' }, { write: (line) => lines.push(line) }) });
  await as(served, 'Agent').call('callTool', OPEN);
  await as(served, 'Facilitator').call('takeControl');
  served.engine.GetAuditLog = () => Promise.reject(new Error('The disk is broken.'));
  await expect(as(served, 'Facilitator').call('getAudit')).rejects.toThrow("server's log");
  await as(served, 'Facilitator').call('endSession');
  const own = lines.map((line) => JSON.parse(line)).filter(({ SessionID }) => SessionID === served.SessionID);
  expect(own.map(({ msg }) => msg)).toEqual([
    'A session started.',
    'A tool ran.',
    'Control changed.',
    'A call failed unexpectedly.',
    'A session ended.',
  ]);
  for (const hidden of ['private-path', ADMIN, ...Object.values(served.Tokens)])
    expect(lines.join()).not.toContain(hidden);
});

it('describes every HTTP operation in OpenAPI, with schemas that judge bodies as the server does', async () => {
  const served = await fakeGateway();
  const document = await (await get(served, '/openapi.json')).json();
  const described = Object.values(document.paths).flatMap((methods) => Object.values(methods));
  const overHttp = Object.keys(operations).filter((name) => operations[name].Http);
  expect(new Set(described.map(({ operationId }) => operationId))).toEqual(new Set(overHttp));
  const ajv = new Ajv({ validateFormats: false, strict: false, schemas: { document } });
  const accepts = (path, body) =>
    ajv.validate(
      `document#/paths/${encodeURIComponent(path.replaceAll('/', '~1'))}/post/requestBody/content/application~1json/schema`,
      body,
    );
  const confirmation = '/v1/sessions/{SessionID}/confirmations/{ConfirmationID}';
  expect([accepts(confirmation, { Approve: true }), accepts(confirmation, {})]).toEqual([true, false]);
  expect(accepts('/v1/sessions', { Viewport: { Width: 800, Height: 600 }, Context: { a: { b: 'c' } } })).toBe(true);
  expect(accepts('/v1/sessions', { Viewport: { Width: 1 } })).toBe(false);
  expect(accepts('/v1/sessions/{SessionID}/tools/{Name}', { url: 'example.test' })).toBe(true);
  for (const path of Object.keys(document.paths).filter((each) => document.paths[each].post))
    expect(() => accepts(path, {})).not.toThrow();

  const isReplyOf = (name, reply) => {
    const { Method, Path, Status = 200 } = operations[name].Http;
    const path = encodeURIComponent(Path.replace(/:(\w+)/g, '{$1}').replaceAll('/', '~1'));
    const place = `${path}/${Method.toLowerCase()}/responses/${Status}/content/application~1json/schema`;
    return ajv.validate(`document#/paths/${place}`, reply);
  };
  const admin = new WheelhouseClient({ url: served.url, token: ADMIN }).session(served.SessionID);
  for (const name of ['takeControl', 'getSession', 'listSessions', 'listProviders', 'listTools', 'getLinks', 'join']) {
    const verdicts = [isReplyOf(name, await admin.call(name)), isReplyOf(name, {})];
    expect(verdicts, name).toEqual([true, false]);
  }
});

it('replies with what the operations declare, and no more', async () => {
  fakeGoalEngine(oneStepThenWait);
  const served = await fakeGateway({}, {}, { AuditDir: temporaryFolder() });
  const admin = new WheelhouseClient({ url: served.url, token: ADMIN });
  async function expectDeclared(name, input?) {
    const reply = await (name in serverOperations ? admin : admin.session(served.SessionID)).call(name, input);
    // Parsing drops an undeclared field.
    expect(operations[name].Output.parse(reply), name).toEqual(reply);
    return reply;
  }
  const Download = { DownloadID: 'd', FileName: 'a.txt', Url: 'https://a.test/', State: 'in-progress', Bytes: 0 };
  served.report({ Type: 'download', Download });
  served.report({ Type: 'tabs', Tabs: [{ Tab: 1, Title: 'A', Url: 'https://a.test/', Active: true, Loading: false }] });
  served.report({ Type: 'prompt', Prompt: { PromptID: 1, Kind: 'files', Multiple: false, Accept: '' } });
  served.report({ Type: 'blocked', Host: 'ads.test', Reason: 'Blocked.' });

  await expectDeclared('callTool', OPEN);
  const { GoalID } = await expectDeclared('startGoal', { Goal: 'Find it' });
  await expectDeclared('getGoal', { GoalID });
  await expectDeclared('stopGoal', { GoalID });
  const { ParticipantID } = await expectDeclared('addParticipant', { Name: 'Ana', Role: 'Participant' });
  await expectDeclared('removeParticipant', { ParticipantID });
  await expectDeclared('revokeLink', { Role: 'Viewer' });
  await expectDeclared('updateContext', { Context: { code: 'one-time-code' }, ContextDomains: ['a.test'] });
  await expectDeclared('createSession', { ProviderName: 'Fake' });
  await expectDeclared('requestControl');
  await expectDeclared('grantControl', { To: 'Human' });
  await expectDeclared('sendInput', { Kind: 'pointer-move', X: 1, Y: 1 });
  await expectDeclared('setPrivate', { Private: true });
  await expectDeclared('yieldControl');
  const reads = ['getSession', 'listSessions', 'listProviders', 'listTools', 'listDownloads'];
  for (const name of [...reads, 'getLinks', 'getAdminLinks', 'join', 'getAudit', 'endSession'])
    await expectDeclared(name);
});
