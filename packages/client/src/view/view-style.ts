export const COLOURS = `
  :host {
    --accent: var(--wheelhouse-accent, light-dark(#1d5bb0, #86b6fb));
    --surface: var(--wheelhouse-surface, light-dark(#fff, #1b212a));
    --sunken: var(--wheelhouse-sunken, light-dark(#eef1f5, #2a323e));
    --line: light-dark(#d3d9e2, #3a4453);
    --text: var(--wheelhouse-text, light-dark(#18202b, #e7ebf0));
    --muted: light-dark(#586474, #a5b0bd);
    --on-accent: light-dark(#fff, #0e1217);
    --trouble: light-dark(#b3261e, #ff9c94);
  }
`;

/** Unlike a <style> element, a constructed sheet is allowed by a strict content security policy. */
export function attachStyledShadow(host: HTMLElement, style: string): ShadowRoot {
  const root = host.attachShadow({ mode: 'open' });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(style);
  root.adoptedStyleSheets = [sheet];
  return root;
}

export const VIEW_STYLE = `${COLOURS}
  :host {
    display: block; position: relative; overflow: clip; aspect-ratio: var(--wheelhouse-ratio, 16 / 9);
    font-size: 14px; line-height: 1.4; color: var(--text); background: #14181d;
  }
  :host([hidden]), [hidden] { display: none !important; }
  * { box-sizing: border-box; }
  h2, p { margin: 0; overflow-wrap: anywhere; }
  h2 { font-size: 15px; }
  :focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }

  .picture { position: absolute; inset: 0; }
  :host([driving]) .picture { touch-action: pinch-zoom; user-select: none; -webkit-user-select: none; -webkit-touch-callout: none; }
  :host([covered]) .picture { visibility: hidden; }
  .keys { position: absolute; top: 0; left: 0; width: 1px; height: 1px; padding: 0; border: 0; opacity: 0; font-size: 16px; pointer-events: none; }
  .page { position: absolute; inset: 0; margin: auto; max-width: 100%; max-height: 100%; aspect-ratio: var(--wheelhouse-ratio); pointer-events: none; }
  .status, .cover { position: absolute; inset: 0; display: grid; place-content: center; justify-items: center; gap: 4px; padding: 24px; text-align: center; color: #c3ccd8; }
  .status { background: #14181dd9; pointer-events: none; }
  .cover { background: radial-gradient(at 50% 40%, #273142, #14181d 75%); }
  :is(.cover, .status) strong { font-size: 17px; color: #fff; }
  .cover svg { width: 40px; margin-bottom: 6px; fill: none; stroke: currentColor; stroke-width: 1.4; stroke-linejoin: round; }

  .aim { position: absolute; border-radius: 4px; outline: 2px solid #2f74e0; outline-offset: 2px; background: #2f74e01f; animation: fade 0.4s 1.4s forwards; }
  .cursor { position: absolute; filter: drop-shadow(0 1px 2px #0005); }
  .cursor svg { display: block; width: 18px; margin: -1px; fill: #1d5bb0; stroke: #fff; stroke-width: 1.5; stroke-linejoin: round; }
  .cursor span { position: absolute; top: 16px; left: 13px; padding: 1px 7px; border-radius: 99px; font-size: 11px; font-weight: 600; color: #fff; background: #1d5bb0; }
  .cursor[data-flipped='true'] span { left: auto; right: 13px; }
  @keyframes fade { to { opacity: 0; } }
  @media (prefers-reduced-motion: no-preference) { .cursor { transition: left 0.2s ease-out, top 0.2s ease-out; } }

  .scrim, .beside, .outside { position: absolute; inset: 0; }
  .scrim { display: flex; padding: 8px; background: #0b142066; }
  [data-answers='true'], .card, .popup { pointer-events: auto; }
  .card, .popup, .notice, .masked, .find { border: 1px solid var(--line); border-radius: 12px; background: var(--surface); box-shadow: 0 2px 6px #0b14201f, 0 12px 36px #0b142033; }
  .card { width: min(420px, 100%); max-height: 100%; margin: auto; overflow: auto; }
  .popup {
    position: absolute; inset: var(--top, auto) var(--right, auto) var(--bottom, auto) var(--left, auto);
    display: flex; flex-direction: column; overflow: auto; margin-block: 2px; border-radius: 9px;
    min-width: max(var(--width), 170px); max-width: 50%; max-height: min(var(--room) - 8px, 420px);
  }
  form { display: grid; gap: 12px; padding: 18px; }
  .popup form { gap: 10px; padding: 12px; }
  label { display: grid; gap: 4px; font-weight: 600; }
  .words { white-space: pre-wrap; }
  .hint { color: var(--muted); }
  .popup > .hint { contain: inline-size; font-size: 12px; padding: 8px 12px; border-top: 1px solid var(--line); }
  input, form textarea { width: 100%; min-height: 36px; padding: 6px 10px; border: 1px solid var(--line); border-radius: 8px; font: inherit; font-size: 16px; font-weight: 400; color: inherit; background: none; resize: none; }
  input[type='color'] { padding: 2px 4px; }
  .buttons { display: flex; justify-content: flex-end; gap: 8px; }
  button { flex: none; min-height: 34px; padding: 0 14px; border: 1px solid var(--line); border-radius: 8px; font: inherit; font-weight: 600; color: inherit; background: var(--surface); cursor: pointer; }
  button:hover { background: var(--sunken); }
  button.primary { border-color: transparent; color: var(--on-accent); background: var(--accent); }

  .choices { position: relative; overflow-y: auto; overscroll-behavior: contain; padding: 4px; outline: 0; cursor: default; user-select: none; }
  .choices > * { overflow: hidden; padding: 5px 10px; border-radius: 6px; white-space: nowrap; text-overflow: ellipsis; }
  .group { font-size: 12px; font-weight: 600; color: var(--muted); }
  [aria-description] { padding-left: 20px; }
  [aria-selected='true'] { font-weight: 600; }
  [aria-disabled='true'] { opacity: 0.45; }
  [data-active='true'] { color: var(--on-accent); background: var(--accent); }

  .suggestions .choices > :hover:not([data-active='true']) { background: var(--sunken); }
  .suggestions small { margin-left: 10px; opacity: 0.8; }

  .find { position: absolute; top: 8px; right: 8px; display: flex; align-items: center; width: min(380px, 100% - 16px); padding: 4px; }
  .find.low { translate: 0 calc(100% + 24px); }
  .find input { min-width: 0; border: 0; outline-offset: -2px; }
  .find span { flex: none; padding: 0 8px; font-size: 13px; font-variant-numeric: tabular-nums; }
  .find button { display: grid; place-content: center; width: 34px; padding: 0; border: 0; }

  .keyboard { position: absolute; right: 8px; bottom: 8px; }
  .fit { position: absolute; right: 8px; bottom: 60px; display: flex; align-items: center; gap: 6px; padding: 0 10px; opacity: 0.9; }
  .icon { width: 16px; height: 16px; fill: none; stroke: currentColor; stroke-width: 1.8; stroke-linecap: round; stroke-linejoin: round; }
  .notices { position: absolute; inset: auto 8px 12px; display: grid; gap: 4px; width: fit-content; max-height: 70%; margin: auto; overflow-y: auto; border-radius: 12px; box-shadow: 0 12px 36px #0b142033; }
  .notice { display: flex; align-items: center; gap: 8px; padding: 8px 8px 8px 14px; box-shadow: none; }
  .masked { position: absolute; inset: auto auto 8px 8px; max-width: calc(100% - 124px); padding: 4px 10px; border-radius: 8px; pointer-events: none; }
  .masked span { display: block; overflow: hidden; font-size: 12px; white-space: nowrap; text-overflow: ellipsis; }
  .masked bdi { font: 600 15px ui-monospace, monospace; white-space: pre-wrap; }
  .notice span { flex: 1; margin-right: 6px; overflow-wrap: anywhere; }

  @media (pointer: coarse) {
    button, input { min-height: 44px; }
    .find button { width: 44px; }
    .choices > * { padding-block: 12px; font-size: 16px; }
  }
  /* On a phone the picture is too small to hold a question, so the person who answers gets the whole screen. */
  @media (max-width: 640px), (max-height: 480px) {
    [data-answers='true'] { position: fixed; z-index: 10; background: #0b142066; }
    [data-answers='true'] .popup { inset: auto 8px 8px; max-width: none; max-height: 70%; border-radius: 14px; }
  }
`;
