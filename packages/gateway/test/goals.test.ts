import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { WheelhouseClient } from '@wheelhouse/client';
import { ADMIN, fakeGateway } from '@wheelhouse/fixtures/gateway';
import { describe, expect, it, onTestFinished } from 'vitest';
import { fakeGoalEngine, oneStepThenWait } from '../../../fixtures/src/fake-goal-engine.ts';

const clientOf = ({ url, SessionID, Tokens }, role) =>
  new WheelhouseClient({ url, token: ADMIN }).session(SessionID, Tokens[role]);

const asksTwice = async (run) => {
  run.OnProgress({ Step: 1, Message: 'Found it' });
  const answers = [await run.Confirm('Buy it'), await run.Confirm('Buy another')];
  return { Answer: answers.map(({ Approved }) => Approved).join() };
};

it('starts, reads, stops and resumes a goal over HTTP, one at a time', async () => {
  fakeGoalEngine(oneStepThenWait);
  const served = await fakeGateway();
  const agent = clientOf(served, 'Agent');
  const response = await fetch(`${served.url}/v1/sessions/${served.SessionID}/goals`, {
    method: 'POST',
    headers: { authorization: `Bearer ${served.Tokens.Agent}` },
    body: '{"goal": "Pay", "max_steps": "5"}',
  });
  const { GoalID } = await response.json();
  expect(response.status).toBe(202);
  await expect(agent.call('startGoal', { Goal: 'Other' })).rejects.toMatchObject({ Code: 'refused' });
  expect(await agent.call('getGoal', { GoalID })).toMatchObject({ Status: 'Running', Progress: 'Opened the form' });
  expect(await clientOf(served, 'Facilitator').call('stopGoal', { GoalID })).toMatchObject({
    Status: 'Cancelled',
    Success: false,
  });
  const resumed = await agent.call('startGoal', { ResumeGoalID: GoalID });
  await expect
    .poll(() => agent.call('getGoal', { GoalID: resumed.GoalID }))
    .toMatchObject({ Success: true, Answer: 'Finished' });
  await expect(agent.call('getGoal', { GoalID: 'other' })).rejects.toMatchObject({ Code: 'not-found' });
  await expect(agent.call('startGoal', {})).rejects.toMatchObject({ Code: 'bad-input' });
});

it('lets a polling facilitator, and never the agent, answer confirmations', async () => {
  fakeGoalEngine(asksTwice);
  const served = await fakeGateway();
  const [agent, facilitator] = [clientOf(served, 'Agent'), clientOf(served, 'Facilitator')];
  await facilitator.call('getSession');
  const { GoalID } = await agent.call('startGoal', { Goal: 'Shop' });
  for (const Approve of [true, false]) {
    const [{ ConfirmationID }] = (await facilitator.call('getSession')).Confirmations;
    await expect(agent.call('answerConfirmation', { ConfirmationID, Approve: true })).rejects.toMatchObject({
      Code: 'forbidden',
    });
    await facilitator.call('answerConfirmation', { ConfirmationID, Approve });
  }
  expect((await agent.call('getGoal', { GoalID })).Answer).toBe('true,false');
});

it("binds an agent's own Context to its hosts without widening the session's, which only a facilitator can", async () => {
  fakeGoalEngine(() => ({}));
  const served = await fakeGateway({}, { Context: { pin: '482913' }, ContextDomains: ['bank.test'] });
  const { Secrets } = served.handle.Driver.Context;
  const usableOn = (host) =>
    Secrets.Labels.flatMap((label) => {
      try {
        return Secrets.Fill(label, { isAmong: (domains) => domains.includes(host) });
      } catch {
        return [];
      }
    });
  await clientOf(served, 'Agent').call('startGoal', {
    Goal: 'Go',
    Context: { own: 'its-own' },
    ContextDomains: ['other.test'],
  });
  expect(usableOn('other.test')).toEqual(['its-own']);
  const added = await clientOf(served, 'Facilitator').call('updateContext', {
    Context: { code: '7391' },
    ContextDomains: ['sso.test'],
  });
  expect(added.Labels).toEqual(['{{pin}}', '{{own}}', '{{code}}']);
  expect([usableOn('bank.test'), usableOn('sso.test').length]).toEqual([['482913', '7391'], 3]);
});

it('serves the audit log, with refusals by role, to the facilitator and after the end to the admin', async () => {
  const AuditDir = mkdtempSync(join(tmpdir(), 'audit-'));
  onTestFinished(() => rmSync(AuditDir, { recursive: true }));
  const served = await fakeGateway({}, {}, { AuditDir });
  const facilitator = clientOf(served, 'Facilitator');
  await expect(clientOf(served, 'Viewer').call('takeControl')).rejects.toThrow('may not');
  expect((await facilitator.call('getAudit')).Entries).toMatchObject([
    { Type: 'refused', Operation: 'takeControl', Who: { Name: 'Viewer' } },
  ]);
  await facilitator.call('endSession');
  await expect(facilitator.call('getAudit')).rejects.toMatchObject({ Code: 'not-found' });
  expect((await clientOf(served, 'Admin').call('getAudit')).Entries.at(-1).Type).toBe('ended');
});

describe('browser_AchieveGoal over MCP', () => {
  async function connect(options, existing?) {
    const served = existing ?? (await fakeGateway());
    const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode: 'auto' }, ...options });
    const requestInit = { headers: { authorization: `Bearer ${served.Tokens.Agent}` } };
    await client.connect(
      new StreamableHTTPClientTransport(new URL(`${served.url}/v1/sessions/${served.SessionID}/mcp`), { requestInit }),
    );
    onTestFinished(() => client.close());
    return {
      ...served,
      client,
      achieve: (more) => client.callTool({ name: 'browser_AchieveGoal', arguments: { goal: 'Shop' } }, more),
    };
  }

  it('waits, sends progress, and puts each confirmation to the client', async () => {
    const runs = fakeGoalEngine(asksTwice);
    const { client, achieve } = await connect({ capabilities: { elicitation: { form: {} } } });
    client.setRequestHandler('elicitation/create', ({ params }) =>
      params.message.includes('another') ? { action: 'decline' } : { action: 'accept', content: { approve: true } },
    );
    const progress = [];
    const { content } = await achieve({ onprogress: ({ message }) => progress.push(message) });
    expect(content[0].text).toMatch(/The goal "Shop" ended as Completed.*"true,false"/s);
    expect([runs.length, progress[0]]).toEqual([1, 'Found it']);
  });

  it('denies confirmations where the client cannot ask', async () => {
    fakeGoalEngine(asksTwice);
    expect((await (await connect()).achieve()).content[0].text).toContain('"false,false"');
  });

  it("leaves an older client's call alone when another cancels its own of the same number", async () => {
    fakeGoalEngine(oneStepThenWait);
    const first = await connect({ versionNegotiation: { mode: 'legacy' } });
    const second = await connect({ versionNegotiation: { mode: 'legacy' } }, first);
    const achieving = first.achieve();
    await expect.poll(() => first.handle.State.Goal?.Status).toBe('Running');
    await second.client.transport.send({ jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } });
    await first.handle.Goals.Stop(undefined, 'The host stopped it.');
    expect((await achieving).content[0].text).toContain('The host stopped it.');
  });

  it.each(['auto', 'legacy'])('stops the goal when a call is cancelled, in %s mode', async (mode) => {
    fakeGoalEngine(oneStepThenWait);
    const { handle, achieve } = await connect({ versionNegotiation: { mode } });
    const cancel = new AbortController();
    await expect(achieve({ signal: cancel.signal, onprogress: () => cancel.abort() })).rejects.toThrow(/abort/i);
    await expect.poll(() => handle.State.Goal.Status).toBe('Cancelled');
  });
});
