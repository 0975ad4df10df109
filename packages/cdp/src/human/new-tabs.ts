import type { KeyModifier, RemoteBrowserHumanInput } from '@wheelhouse/base';
import type { Browser } from '../context/browser.ts';

/** For this long after a press, Chrome lets a page open a tab. */
const ACTIVATION_MS = 5000;

/**
 * Call as an input goes to the page. A middle click, or a click or Enter with Control or Command, opens its tab behind
 * unless Shift is down too. Chrome does not say how a tab was asked for, so the last press decides.
 */
export function steerNewTabs({ tabs, device }: Browser, input: RemoteBrowserHumanInput): void {
  const isClick = input.Kind === 'pointer-click' || input.Kind === 'pointer-down' || input.Kind === 'pointer-up';
  if (!isClick && input.Kind !== 'key' && input.Kind !== 'key-down') return;
  if (!isClick && /^(Shift|Control|Alt|Meta)$/.test(input.Key)) return;
  const isDown = (name: KeyModifier) => input.Modifiers?.includes(name) ?? device.holds(name);
  const withShortcut = isDown('Control') || isDown('Meta');
  const asksForTab = isClick ? input.Button === 'middle' || withShortcut : input.Key === 'Enter' && withShortcut;
  tabs.opensBehindUntil = asksForTab && !isDown('Shift') ? performance.now() + ACTIVATION_MS : 0;
}
