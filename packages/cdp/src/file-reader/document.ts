import mammoth from 'mammoth';
import { rowOf } from './rows.ts';

/** A node of the tree that Mammoth reads a document into. */
interface Part {
  type: string;
  children?: Part[];
  value?: string;
  checked?: boolean;
  colSpan?: number;
  numbering?: { level: string } | null;
}

interface Root extends Part {
  notes: { resolve(reference: Part): { body: Part[] } | null };
}

export async function documentText(buffer: Buffer): Promise<string> {
  let text = '';
  // The tree is all that is needed, so nothing is left to convert.
  const transformDocument = (root: Root) => {
    text = textOf(root, root).replace(/\n\s*\n/g, '\n');
    return { ...root, children: [] };
  };
  await mammoth.convertToHtml({ buffer }, { transformDocument, includeEmbeddedStyleMap: false });
  return text.trim();
}

function textOf(part: Part, root: Root): string {
  const all = (parts: Part[] = []) => parts.map((child) => textOf(child, root)).join('');
  switch (part.type) {
    case 'text':
      return part.value ?? '';
    case 'tab':
      return '\t';
    case 'break':
      return '\n';
    case 'checkbox':
      return part.checked ? '☒' : '☐';
    case 'noteReference':
      return ` [Note: ${all(root.notes.resolve(part)?.body).trim()}]`;
    case 'paragraph':
      return `${part.numbering ? '- ' : ''}${all(part.children)}\n`;
    case 'tableRow': {
      const spanned = (cell: Part) => Array.from({ length: cell.colSpan ?? 1 }, (_, at) => (at ? '' : all([cell])));
      return `${rowOf(part.children?.flatMap(spanned) ?? [])}\n`;
    }
    default:
      return all(part.children);
  }
}
