import { expect, it } from 'vitest';
import { takeOver } from '../drivers/providers.ts';
import { useAgent } from '../tools/agent.ts';

const agent = useAgent();

/** Logs its input events, and tells the server once `count` of the given type have come. */
const page = (type, count) => `<input aria-label="Text"><div id="from" style="position: fixed; top: 100px">From</div>
  <div id="to" style="position: fixed; top: 600px">To</div><p id="log"></p><script>
  const events = [];
  for (const name of ['keydown', 'keyup', 'mousedown', 'mousemove', 'mouseup']) {
    addEventListener(name, (event) => {
      if (event.key === 'F9') return void (log.textContent = 'Log: ' + events.join(''));
      events.push({ keydown: 'K', keyup: 'k', mousedown: 'M', mousemove: event.buttons ? 'd' : '', mouseup: 'm' }[name]);
      if (name !== '${type}' || (name === 'mousemove' && !event.buttons) || (window.seen = (window.seen ?? 0) + 1) !== ${count}) return;
      // The page stands still until the grant has been made, so that the test knows exactly where it fell.
      const request = new XMLHttpRequest();
      request.open('GET', '/now', false);
      request.send();
    });
  }</script>`;

async function logAfterGrantDuring(html, tool, args) {
  const grant = (_request, response) => {
    takeOver(agent.handle);
    response.end();
  };
  await agent.open(html, { '/now': grant });
  expect(await agent.fails(tool, args)).toMatch(/Interrupted.*Customer/);
  agent.handle.RouteHumanInput({ Kind: 'key', Key: 'F9' });
  await expect.poll(() => agent.ok('Inspect')).toContain('Log: ');
  const log = /Log: (\w*)/.exec(await agent.ok('Inspect'))[1];
  agent.handle.YieldControl('Human');
  return log;
}

it('lets no further key through after a grant in the middle of typing', async () => {
  const log = await logAfterGrantDuring(page('keydown', 5), 'Type', {
    selector: 'input',
    text: 'x'.repeat(500),
    submit: true,
  });
  expect(log).toBe('Kk'.repeat(5));
});

it('lets go of the button, and moves no further, after a grant in the middle of a drag', async () => {
  const log = await logAfterGrantDuring(page('mousemove', 2), 'Drag', {
    from: { selector: '#from' },
    to: { selector: '#to' },
  });
  expect(log).toBe('Mddm');
});

it('gives a slow page all that a person typed before they handed back', async () => {
  await agent.open(
    `<input aria-label="Text" autofocus onkeydown="for (const end = Date.now() + 20; Date.now() < end; );">`,
  );
  takeOver(agent.handle);
  agent.handle.RouteHumanInput({ Kind: 'pointer-click', X: 20, Y: 18 });
  for (const Key of 'abcdefgh') agent.handle.RouteHumanInput({ Kind: 'key', Key });
  await agent.handle.HandBack('customer');
  expect(await agent.ok('Inspect')).toMatch(/You have the wheel back.*Typed.*value="abcdefgh"/s);
});
