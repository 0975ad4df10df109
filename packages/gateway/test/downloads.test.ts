import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ADMIN } from '@wheelhouse/fixtures/gateway';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { DOWNLOADS_KEPT_MS } from '../src/sessions/stored-files.ts';
import { serve, temporaryFolder } from './serve.ts';

describe('downloads', () => {
  async function withDownload() {
    const downloadsDir = temporaryFolder();
    const served = await serve({ downloadsDir });
    const Path = join(downloadsDir, served.SessionID, 'file');
    mkdirSync(join(Path, '..'));
    writeFileSync(Path, '<p>total</p>');
    const Download = { DownloadID: 'd1', FileName: 'счёт.html', Url: 'https://a.test/', State: 'completed', Bytes: 12 };
    served.handle.RequestControl({ ParticipantID: 'participant', Name: 'Participant' });
    served.handle.GrantControl('Human');
    served.report({ Type: 'download', Download, Path });
    return { ...served, Download, Path };
  }

  it('go, as attachments, to the agent, the facilitator and whoever caused them', async () => {
    const { call, person, Tokens, Download, report } = await withDownload();
    for (const token of [Tokens.Agent, Tokens.Facilitator, Tokens.Participant]) {
      expect((await call(token, 'GET S/downloads')).body).toEqual([Download]);
      const { body, headers } = await call(token, 'GET S/downloads/d1');
      expect([body, headers['content-type']]).toEqual(['<p>total</p>', 'application/octet-stream']);
      expect(headers['content-disposition']).toMatch(new RegExp(`^attachment;.*${encodeURIComponent('счёт.html')}`));
    }
    const { Token } = await person('Bystander');
    expect((await call(Token, 'GET S/downloads')).body).toEqual([]);
    expect((await call(Token, 'GET S/downloads/d1')).status).toBe(404);
    report({ Type: 'download', Download: { ...Download, DownloadID: 'd2', State: 'in-progress' } });
    expect((await call(Tokens.Agent, 'GET S/downloads/d2')).status).toBe(409);
  });

  it('are kept for the admin for an hour after the end', async () => {
    const { call, engine, SessionID, Tokens, Path } = await withDownload();
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    await engine.EndSession(SessionID);
    vi.advanceTimersByTime(DOWNLOADS_KEPT_MS - 1);
    expect((await call(Tokens.Facilitator, 'GET S/downloads/d1')).status).toBe(404);
    expect((await call(ADMIN, 'GET S/downloads/d1')).body).toBe('<p>total</p>');
    vi.advanceTimersByTime(1);
    vi.useRealTimers();
    expect((await call(ADMIN, 'GET S/downloads/d1')).status).toBe(404);
    await expect.poll(() => existsSync(Path)).toBe(false);
  });
});
