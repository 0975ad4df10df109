import type { ToolName } from '@wheelhouse/base';
import { mustShow } from '../measuring/samples.ts';
import type { Way } from './ways.ts';

/** Something for every tool to act on. Each effect is computed by the page. */
export const WORKBENCH = `<p id="said"></p><script>const say = (text) => (said.textContent = text.toUpperCase())</script>
  <button id="press" onclick="say('pressed')" onmouseenter="say('hovered')">Press</button>
  <button id="ask" onclick="say('answer ' + confirm('Sure?'))">Ask</button>
  <input id="words" aria-label="Words" oninput="say(value)" onkeydown="event.key === 'Escape' && say('escaped')">
  <input id="file" type="file" aria-label="File" onchange="say(files[0].name)">
  <span id="box" draggable="true">Box</span>
  <span id="bin" ondragover="return false" ondrop="say('dropped'); return false">Bin</span>
  <a id="on" href="#on" onclick="say('went on')">On</a>
  <script>onhashchange = () => say('at ' + (location.hash || 'start')); onresize = () => say('width ' + innerWidth)</script>
  <div style="position: absolute; top: 1500px">Far down</div>`;

/** Those that run a model are timed by the goals suite. */
type Toured = Exclude<ToolName, 'browser_AchieveGoal' | 'browser_StopGoal' | 'browser_DoTask'>;
type Step = [args: Record<string, unknown>, effect: string, before?: [ToolName, Record<string, unknown>]];

const stepsAt = (url: string): Record<Toured, Step> => ({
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
export async function tourTools(
  way: Way,
  url: string,
  time: <T>(name: string, work: () => Promise<T>) => Promise<T>,
): Promise<void> {
  for (const [name, [args, effect, before]] of Object.entries(stepsAt(url))) {
    if (before) await way(...before);
    mustShow(await time(name, () => way(name, args)), effect);
  }
  await way('browser_OpenUrl', { url: 'about:blank' });
}
