import { COLOURS } from '../view-style.ts';

const SHARED = `${COLOURS}
  :host { display: block; flex: none; min-width: 0; font-size: 14px; line-height: 1.3; color: var(--text); --target: 32px; }
  :host([hidden]) { display: none; }
  * { box-sizing: border-box; min-width: 0; }
  h2, p, ol { margin: 0; padding: 0; }
  :focus-visible { outline: 2px solid var(--accent); outline-offset: -2px; }
  button {
    display: inline-flex; flex: none; align-items: center; justify-content: center; gap: 7px;
    min-width: var(--target); min-height: var(--target); padding: 0 14px; border: 1px solid var(--line); border-radius: 9px;
    font: inherit; font-weight: 600; white-space: nowrap; color: inherit; background: var(--surface); cursor: pointer;
  }
  button:hover { background: var(--sunken); }
  button:disabled { opacity: 0.5; cursor: default; }
  button.quiet { padding: 0; border-color: transparent; border-radius: 50%; background: none; }
  button.quiet:enabled:hover { background: #8882; }
  button.quiet:disabled { opacity: 0.3; }
  .icon { flex: none; width: 18px; height: 18px; fill: none; stroke: currentColor; stroke-width: 1.8; stroke-linecap: round; stroke-linejoin: round; }
  @media (prefers-reduced-motion: no-preference) { [data-icon='spinner'] { animation: turn 0.9s linear infinite; } }
  @keyframes turn { to { rotate: 1turn; } }
  @media (pointer: coarse) { :host(:defined) { --target: 44px; } }
`;

export const BAR_STYLE = `${SHARED}
  :host { --target: 36px; --driver: var(--wheelhouse-agent, light-dark(#1d5bb0, #86b6fb)); background: color-mix(in srgb, var(--driver) 9%, var(--surface)); }
  :host([driver='you']) { --driver: var(--wheelhouse-you, light-dark(#0b7350, #5fd4a4)); }
  :host([driver='other']) { --driver: var(--wheelhouse-other, light-dark(#96530a, #f2b765)); }
  :host([driver='unknown']) { --driver: var(--trouble); }
  section { display: flex; align-items: center; gap: 12px; padding: 9px 10px 9px 12px; }
  .badge { display: grid; flex: none; place-items: center; width: 38px; height: 38px; border-radius: 50%; color: var(--on-accent); background: var(--driver); }
  .badge .icon { width: 22px; height: 22px; }
  .words { flex: 1; }
  /* A fixed number of lines, so that the page never moves under a person's pointer. */
  .words > * { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
  h2 { font-size: 16px; }
  p { font-size: 13.5px; color: var(--muted); }
  time { font-variant-numeric: tabular-nums; }
  .warning { font-weight: 600; color: var(--trouble); }
  .buttons { display: flex; flex: none; justify-content: flex-end; gap: 8px; }
  button:focus-visible { outline-offset: 2px; }
  button:is(.primary, .danger) { border-color: transparent; color: var(--on-accent); background: var(--driver); }
  button.danger { background: var(--trouble); }
  button:is(.primary, .danger):hover { filter: brightness(1.1); }
  dialog[open] { display: grid; gap: 14px; width: min(480px, 100% - 24px); max-width: none; padding: 22px; border: 1px solid var(--line); border-radius: 14px; color: inherit; background: var(--surface); }
  dialog::backdrop { background: #0b142080; }
  dialog h2 { padding-right: 32px; overflow-wrap: anywhere; font-size: 17px; }
  dialog p { font-size: 15px; line-height: 1.45; }
  .corner { position: absolute; top: 10px; right: 10px; }
  @media (max-width: 560px) and (min-height: 501px) {
    section { flex-wrap: wrap; gap: 8px 10px; }
    .words p { height: 2.6em; white-space: normal; }
    section > .buttons { flex-basis: 100%; }
    section > .buttons > button { flex: 1; }
  }
  @media (max-height: 500px) {
    section { gap: 8px; padding: 1px 4px 1px 8px; }
    .badge { width: 30px; height: 30px; }
    h2 { font-size: 14px; }
    .words p { font-size: 12.5px; }
  }
`;

export const TABS_STYLE = `${SHARED}
  :host { background: var(--sunken); }
  nav { display: flex; align-items: end; gap: 4px; height: max(38px, var(--target)); padding: 0 10px; }
  ol { position: relative; display: flex; overflow-x: auto; scrollbar-width: none; list-style: none; }
  li { display: flex; align-items: center; width: 210px; min-width: 96px; border-radius: 9px 9px 0 0; color: var(--muted); }
  li[data-active='true'] { min-width: min(150px, 100%); color: var(--text); background: var(--surface); }
  .tab, .tab:hover { flex: 1; justify-content: start; padding: 0 4px 0 10px; border: 0; font-size: 13px; font-weight: 500; background: none; }
  .tab[aria-disabled='true'] { cursor: default; }
  .tab span { overflow: hidden; text-overflow: ellipsis; }
  .icon { width: 14px; height: 14px; }
  .fit, small { flex: none; align-self: center; margin-left: auto; }
  .fit { padding: 0 9px; }
  small { display: none; font-size: 12.5px; color: var(--muted); }
  @media (pointer: fine) and (min-width: 901px) and (min-height: 501px) { small { display: block; } }
  @media (max-width: 560px), (max-height: 500px) { nav { gap: 0; padding: 0 4px; } }
`;

export const ADDRESS_STYLE = `${SHARED}
  :host { background: var(--surface); }
  .toolbar { display: flex; align-items: center; gap: 2px; padding: 6px 10px 6px 6px; }
  form { display: flex; flex: 1; align-items: center; gap: 8px; margin-left: 4px; padding: 0 12px; border-radius: 99px; background: var(--sunken); }
  form:focus-within { outline: 2px solid var(--accent); outline-offset: -2px; }
  form .icon { width: 14px; height: 14px; color: var(--muted); }
  form span { flex: none; color: var(--muted); }
  input, input:focus-visible { width: 100%; min-height: var(--target); padding: 0; border: 0; outline: 0; font: inherit; text-overflow: ellipsis; color: inherit; background: none; }
  input::placeholder { color: var(--muted); }
  /* Anything smaller makes iOS zoom in. */
  @media (pointer: coarse) { input, input:focus-visible { font-size: 16px; } .toolbar { gap: 0; padding-block: 2px; } }
  @media (max-height: 500px) { .toolbar { padding: 0 4px; } }
  @media (max-width: 560px) { [data-drives='false'] button { display: none; } }
`;
