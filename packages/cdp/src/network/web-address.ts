import { WheelhouseError } from '@wheelhouse/base';
import { classifyLiteral } from './addresses.ts';

/** Reads an address as an address bar would: `example.com`, `localhost:3000`. Only the web and a blank page pass. */
export function parseWebAddress(written: string): URL {
  const text = written.trim();
  if (text.toLowerCase() === 'about:blank') return new URL('about:blank');
  const hasScheme = /^[a-z][a-z\d+.-]*:(?!\d+([/?#]|$))/i.test(text);
  const candidate = hasScheme ? text : `http://${text.replace(/^\/\//, '')}`;
  if (!URL.canParse(candidate) || /^(\/(?!\/)|[.?#])/.test(text)) {
    throw new WheelhouseError(
      'bad-input',
      `${JSON.stringify(text.slice(0, 200))} is not a web address. Give a whole one, such as https://example.com/page.`,
    );
  }
  const url = new URL(candidate);
  if (url.protocol !== 'http:' && url.protocol !== 'https:') {
    throw new WheelhouseError(
      'refused',
      `${url.protocol} addresses are blocked. Only http, https and about:blank can be opened.`,
    );
  }
  const looksLocal = classifyLiteral(url.hostname) !== undefined || !url.hostname.includes('.') || url.port !== '';
  if (!hasScheme && (url.port === '443' || !(looksLocal || /^[^/]*:80\b/.test(text)))) url.protocol = 'https:';
  return url;
}
