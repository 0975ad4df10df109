import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

const FIELDS = ['name', 'email', 'street', 'town', 'postcode', 'phone'];
/** On the 1000x1000 grid. */
const rowOf = (index: number) => 100 + index * 100;
const placed = (index: number) =>
  `style="position: fixed; left: 30%; width: 40%; height: 6%; top: ${rowOf(index) / 10 - 3}%"`;
const clickOn = (index: number) => ({ Type: 'Click', X: 500, Y: rowOf(index) });

const PAGES: Record<string, string | undefined> = {
  '/form': `<form action="/sent">${FIELDS.map((name, index) => `<input name="${name}" aria-label="${name}" ${placed(index)}>`).join('')}<button ${placed(FIELDS.length)}>Send</button></form>`,
  '/counter': `<h1 id="count">0</h1><button ${placed(0)} onclick="history.replaceState(0, '', '#' + ++count.textContent)">Add</button>`,
  '/sent': '<h1>Thank you</h1>',
};

const typing = FIELDS.map((name, index) => [clickOn(index), { Type: 'Type', Text: `my-${name}` }]);
const sending = [clickOn(FIELDS.length)];
const SENT = `/sent?${FIELDS.map((name) => `${name}=my-${name}`).join('&')}`;
const CLICKS = 12;

/** What the scripted model does. Both engines get the same replies, by coordinates, with no delay. */
export interface Task {
  path: string;
  steps: object[][];
  /** How the address ends once every action has worked. The scripted judge goes by it. */
  ending: string;
}

export const TASKS = {
  clicks: { path: '/counter', steps: Array.from({ length: CLICKS }, () => [clickOn(0)]), ending: `#${CLICKS}` },
  fieldByField: { path: '/form', steps: [...typing, sending], ending: SENT },
  wholeForm: { path: '/form', steps: [[...typing.flat(), ...sending]], ending: SENT },
} satisfies Record<string, Task>;

export interface Model {
  control(stepNumber: number): Promise<string>;
  judge(url: string): string;
}

export function scriptedModel({ steps, ending }: Task): Model & { calls: number; askedAt: number[] } {
  return {
    calls: 0,
    askedAt: [],
    control(stepNumber) {
      this.calls++;
      this.askedAt.push(performance.now());
      const actions = steps[stepNumber - 1] ?? [];
      return Promise.resolve(
        JSON.stringify({ reasoning: 'Next.', actions, requestJudgement: stepNumber >= steps.length }),
      );
    },
    judge(url) {
      this.calls++;
      return JSON.stringify({ done: url.endsWith(ending), confidence: 1, reason: 'By the address.', feedback: '' });
    },
  };
}

export async function servePages(): Promise<{ url: string; close(): void }> {
  const server = createServer((request, response) => {
    const page = PAGES[new URL(request.url ?? '/', 'http://site').pathname] ?? '';
    response
      .writeHead(200, { 'content-type': 'text/html' })
      .end(`<!doctype html><link rel="icon" href="data:,">${page}`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}
