/** The size in which a text layer's words are set, before each is stretched over its place in the picture. */
export const TEXT_SIZE = 16;
export const TEXT_FONT = `${TEXT_SIZE}px/1 sans-serif`;

export const STYLE = `
  html { background: #e8eaed; overflow-y: scroll; }
  body { margin: 0 auto; padding: 0 8px 16px; max-width: 1000px; color: #3c4043; font: 14px/1.4 system-ui, sans-serif; }
  h2 { margin: 0; padding: 10px 0 6px; font: inherit; font-size: 12px; text-align: center; }
  .status { margin: 12px 0 0; padding: 12px 16px; border-radius: 6px; background: #fff; overflow-wrap: anywhere; }
  .status:empty { display: none; }
  form { display: flex; flex-wrap: wrap; gap: 8px; align-items: center; margin-top: 12px; }
  input, button { padding: 6px 12px; font: inherit; }

  .sheet { position: relative; contain: strict; content-visibility: auto; background: #fff; box-shadow: 0 1px 3px #0005; }
  canvas { position: absolute; width: 100%; height: 100%; }
  .text { position: absolute; transform-origin: 0 0; font: ${TEXT_FONT}; }
  .text span, .text > a { position: absolute; transform-origin: 0 0; color: transparent; white-space: pre; }
  .text a { color: inherit; text-decoration: none; }
  .text a:hover { background: #1a73e822; }
  .text ::selection { background: #39f5; }
  .text .masked { z-index: 1; color: #000; background: #fff; box-shadow: 0 0 0 3px #fff; }
`;

export function create<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
