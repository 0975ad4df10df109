import { BaseBrowserAdapter, ComputerUseEngine } from '@wheelhouse/computer-use';

export const TAP = { Type: 'Click', X: 500, Y: 300 };

/** A custom adapter with only the required methods, for tests of the loop. Its picture is the number of clicks. */
export class PaperAdapter extends BaseBrowserAdapter {
  calls = [];
  actions = [];
  Launch = async () => void this.calls.push(['Launch']);
  Close = async () => void this.calls.push(['Close']);
  Navigate = async (url) => void this.calls.push(['Navigate', url]);
  SetExtraHeaders = async (...args) => void this.calls.push(['SetExtraHeaders', ...args]);
  SetCookies = async (...args) => void this.calls.push(['SetCookies', ...args]);
  SetLocalStorage = async (...args) => void this.calls.push(['SetLocalStorage', ...args]);
  CaptureScreenshot = async () => btoa(String(this.actions.filter(({ Type }) => Type === 'Click').length));
  ExecuteAction = async (action) => (this.actions.push(action), { Success: true });
}

export async function runOnPaper(params = {}, engine = new ComputerUseEngine(), adapter = new PaperAdapter()) {
  const result = await engine.Run({
    Goal: 'Do the task',
    StartUrl: 'https://shop.test/',
    BrowserAdapter: adapter,
    ...params,
  });
  return { ...result, adapter };
}
