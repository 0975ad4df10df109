import { EventEmitter } from 'node:events';
import { expect, it, vi } from 'vitest';
import { Downloads } from '../src/files/transfers.ts';

// Chrome would take minutes to reach these limits, so the test sends its events.
async function downloading() {
  const chrome = Object.assign(new EventEmitter(), { send: vi.fn(async () => ({})) });
  const onLimit = vi.fn();
  const downloads = new Downloads(chrome, 'unused', { onLimit, onChange() {}, mask: (text) => text, privateTo() {} });
  await downloads.start();
  const begin = (guid) => chrome.emit('Browser.downloadWillBegin', { guid, url: '', suggestedFilename: 'file' });
  const cancelled = () =>
    chrome.send.mock.calls.flatMap(([name, { guid }]) => (name.endsWith('cancelDownload') ? guid : []));
  return { chrome, downloads, onLimit, begin, cancelled };
}

it('keeps 1,000 downloads, stops the next, and says so', async () => {
  const { downloads, onLimit, begin, cancelled } = await downloading();
  for (let count = 1; count <= 1001; count++) begin(`file-${count}`);
  expect([downloads.all.length, cancelled()]).toEqual([1000, ['file-1001']]);
  expect(onLimit).toHaveBeenCalledExactlyOnceWith(expect.stringContaining('at most 1000 files'));
});

it('stops the download that takes a session past 2 GB', async () => {
  const { chrome, begin, cancelled } = await downloading();
  for (const guid of ['first', 'second']) {
    begin(guid);
    chrome.emit('Browser.downloadProgress', { guid, state: 'inProgress', receivedBytes: 1.5 * 1024 ** 3 });
  }
  expect(cancelled()).toEqual(['second']);
});
