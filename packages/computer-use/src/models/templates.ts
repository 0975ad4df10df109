import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

type PromptName =
  | 'controller'
  | 'controller-goal'
  | 'controller-step'
  | 'outline-actions'
  | 'safety'
  | 'judge'
  | 'judge-step'
  | 'healer'
  | 'tool-calling';

export type Variables = Record<string, string | number>;

const loaded = new Map<PromptName, string>();

export function template(name: PromptName): string {
  const text =
    loaded.get(name) ?? readFileSync(createRequire(import.meta.url).resolve(`#assets/prompts/${name}.md`), 'utf8');
  loaded.set(name, text);
  return text;
}

/** One pass, so braces in a page's text or in a secret's label are never expanded. Unknown names stay as written. */
export function render(text: string, variables: Variables): string {
  return text
    .replace(/\{\{\s*(\w+)\s*\}\}(\n\n)?/g, (written, name: string, gap: string = '', at: number) => {
      if (!Object.hasOwn(variables, name)) return written;
      const isEmptyParagraph = variables[name] === '' && text[at - 1] === '\n';
      return isEmptyParagraph ? '' : `${variables[name]}${gap}`;
    })
    .trim();
}

/** A caller's template, followed by whichever of the `needed` variables it does not place itself. */
export function renderCustom(text: string, variables: Variables, needed: string[]): string {
  const missing = needed.filter((name) => !new RegExp(`\\{\\{\\s*${name}\\s*\\}\\}`).test(text));
  const added = missing.map((name) => (name === 'goal' ? '# Goal\n\n{{goal}}' : `{{${name}}}`));
  return render([text.trim(), ...added].join('\n\n'), variables);
}

export const section = (title: string, body: string | undefined): string => (body ? `# ${title}\n\n${body}` : '');

export const truncate = (text: string, max: number): string =>
  text.length > max ? `${text.slice(0, max - 1).toWellFormed()}…` : text;
