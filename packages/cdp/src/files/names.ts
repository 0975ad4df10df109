import { parse } from 'node:path/posix';
import { unescape } from 'node:querystring';

const SCRIPT = /^\.(php\d?|aspx?|ashx|axd|jsp|jsf|cgi|cfm|pl|do|action|x?html?)$/i;
const EXTENSION = /^\.(pdf|bin|dat)$/i;
const MEANINGLESS = /^(download|get|view|show|print|file|pdf|index|default|content|raw|blob|[\da-f-]{32,}|)$/i;
const MAX_STEM_LENGTH = 120;

/** The last part of a web address's path. */
export function fileNameIn(address: string): string {
  const url = URL.parse(address);
  return url?.protocol.startsWith('http') ? unescape(parse(url.pathname).base) : '';
}

/** The first that says what the PDF is: the name that it came with, one in its address, or its page's title or host. */
export function nameOfPdf(given: string, address: string, title: string): string {
  const url = URL.parse(address.replace(/^blob:/, ''));
  const inQuery = [...(url?.searchParams.values() ?? [])].filter((value) => /\.pdf$/i.test(value));
  const folder = unescape(parse(parse(url?.pathname ?? '').dir).base);
  for (const candidate of [given, ...inQuery]) {
    const { name, ext, base } = parse(candidate);
    const stem = EXTENSION.test(ext) ? name : base;
    if (SCRIPT.test(ext) || MEANINGLESS.test(stem)) continue;
    if (ext.toLowerCase() === '.pdf') return base;
    return /^\d+$/.test(stem) && folder ? `${folder}-${stem}.pdf` : `${stem}.pdf`;
  }
  const stem = title.replace(/\.pdf$/i, '').trim();
  // A long title is not cut, since half of a secret would escape the mask.
  const isTitle = stem.length <= MAX_STEM_LENGTH && !MEANINGLESS.test(stem) && !(url?.host && stem.includes(url.host));
  return `${(isTitle && stem) || url?.hostname || 'document'}.pdf`;
}
