import type { CaptchaKind } from '@wheelhouse/base';
import { elementOf, lineageOf } from '../dom/tree.ts';
import { isShown } from '../dom/visibility.ts';
import type { Line } from '../protocol.ts';
import { cluesOf } from '../semantics/sensitive.ts';
import { announce } from './announce.ts';

/** On a longer page only what has been read is searched. */
const MAX_ELEMENTS_SEARCHED = 3000;

/** The element that a site puts in its page, and the address or title of the frame that the vendor puts there. */
const VENDORS: [CaptchaKind, holder: string, frame: RegExp][] = [
  ['Cloudflare', '#challenge-form,#challenge-stage,#challenge-running,#cf-challenge-running', /^$/],
  ['hCaptcha', '.h-captcha', /hcaptcha/i],
  ['Turnstile', '.cf-turnstile', /turnstile|challenges\.cloudflare\.com|cloudflare security challenge/i],
  ['reCAPTCHA', '.g-recaptcha', /recaptcha/i],
  ['Arkose', '#FunCaptcha,#funcaptcha,#arkose', /arkose|funcaptcha/i],
  ['DataDome', '#ddv1-captcha-container', /captcha-delivery\.com|datadome/i],
  ['AWS WAF', 'awswaf-captcha,#amzn-captcha-verify-button,.amzn-captcha-modal', /awswaf/i],
];
const CANDIDATES = ['iframe', '#px-captcha', ...VENDORS.map(([, holder]) => holder)].join();
const INVISIBLE = '.grecaptcha-badge,[data-size=invisible],button.g-recaptcha,button.h-captcha,input,a';
const ASKS_FOR_PICTURE =
  /captcha|(characters|letters|text|code|digits|numbers|words?) .{0,20}(in|from|on) (the|this) (image|picture)|(characters|letters) (you see|shown)/;

type Kind = CaptchaKind | 'other';
const named = new Map<Kind, Element>();

const isInterstitial = () =>
  /^(just a moment|attention required)/i.test(document.title) &&
  document.querySelector('script[src*="/challenge-platform/"],[name=cf-turnstile-response],.ray-id,.cf-turnstile') !==
    null;

function kindOfFrame(frame: Element): Kind | undefined {
  const source = frame.getAttribute('src') ?? '';
  if (/size=invisible|checkbox-invisible/.test(source)) return undefined;
  // A query may hold the address of the page, whatever that is about.
  const clues = `${source.replace(/[?#].*/s, '')} ${frame.getAttribute('title') ?? ''} ${frame.id}`;
  const vendor = VENDORS.find(([, holder, pattern]) => pattern.test(clues) || frame.closest(holder));
  return vendor?.[0] ?? (/captcha/i.test(clues) ? 'other' : undefined);
}

function hasPictureToRead(field: Element): boolean {
  const isAsked = ASKS_FOR_PICTURE.test(cluesOf(field));
  const selector = isAsked
    ? 'img,canvas,svg'
    : 'img:is([src*=captcha i],[alt*=captcha i]),:is(img,canvas)[id*=captcha i]';
  const near = lineageOf(field).slice(1, 4).at(-1);
  return [...(near?.querySelectorAll(selector) ?? [])].some(isShown);
}

function kindOf(element: Element): Kind | undefined {
  if (element.matches('input')) return hasPictureToRead(element) ? 'other' : undefined;
  const kind = element.matches('iframe')
    ? kindOfFrame(element)
    : (VENDORS.find(([, holder]) => element.matches(holder))?.[0] ?? 'other');
  if (!kind || element.closest(INVISIBLE) || element.querySelector('.grecaptcha-badge') || !isShown(element))
    return undefined;
  const isSolved =
    element.querySelector<HTMLInputElement>('[name$=-response]')?.value ??
    element.closest('.g-recaptcha,.h-captcha,.cf-turnstile')?.querySelector<HTMLInputElement>('[name$=-response]')
      ?.value;
  return isSolved ? undefined : kind;
}

/** Names each kind of CAPTCHA once, for as long as it stays on the page. */
export function nameCaptchas(lines: Line[]): void {
  // The page around a vendor's frame names it.
  if (window !== top && VENDORS.some(([, , pattern]) => pattern.test(location.host + location.pathname))) return;
  const isLong = document.getElementsByTagName('*')[MAX_ELEMENTS_SEARCHED] !== undefined;
  const mentioned = lines.some(
    ({ name, hint, role }) => role === 'img' || ASKS_FOR_PICTURE.test(`${name} ${hint}`.toLowerCase()),
  );
  const mayAsk =
    mentioned ||
    (!isLong && document.querySelector('img[src*=captcha i],[id*=captcha i],input[name*=captcha i]') !== null);
  const read = lines
    .filter(({ role }) => role === 'iframe' || (role === 'textbox' && mayAsk))
    .flatMap(({ id }) => elementOf(id) ?? [])
    .filter((element) => element.matches('iframe,input'));
  const found = isInterstitial()
    ? [['Cloudflare', document.documentElement] as const]
    : [...new Set([...read, ...(isLong ? [] : document.querySelectorAll(CANDIDATES))])].map(
        (element) => [kindOf(element), element] as const,
      );
  const isOnlyCloudflare = found.some(([kind]) => kind === 'Cloudflare');
  for (const [kind, element] of found) {
    if (!kind || (isOnlyCloudflare && kind !== 'Cloudflare')) continue;
    if (!named.has(kind)) announce({ kind: 'page', topic: 'captcha', vendor: kind === 'other' ? undefined : kind });
    named.set(kind, element);
  }
  for (const [kind, element] of named) if (!element.checkVisibility({ visibilityProperty: true })) named.delete(kind);
}
