import { hint, quote, say, toolFor, type Message } from './message.ts';

/** What a page can ask the browser for. */
const REQUESTS = {
  passkey: 'a passkey',
  'new-passkey': 'a new passkey to be made',
  identity: 'a sign-in through the browser',
  location: 'the location',
  notifications: 'permission to send notifications',
  camera: 'the camera',
  microphone: 'the microphone',
  'camera-and-microphone': 'the camera and the microphone',
  screen: 'the screen to be shared',
  usb: 'a USB device',
  bluetooth: 'a Bluetooth device',
  serial: 'a serial port',
  hid: 'an input device',
  midi: 'MIDI devices',
  display: 'another display',
  colour: 'a colour from the screen',
  fonts: 'the installed fonts',
  presence: 'permission to tell when the user is away',
  cookies: 'its cookies inside another site',
  share: 'the share sheet',
  payment: "the browser's payment sheet",
  paste: "the clipboard's content",
  copy: 'a copy to the clipboard',
} as const;

export type BrowserRequest = keyof typeof REQUESTS;

export const isBrowserRequest = (name: string): name is BrowserRequest => Object.hasOwn(REQUESTS, name);

export type CaptchaKind = 'reCAPTCHA' | 'hCaptcha' | 'Turnstile' | 'Cloudflare' | 'Arkose' | 'DataDome' | 'AWS WAF';

/** What a page did that its outline does not show. */
export type PageNotice = { kind: 'page' } & (
  | { topic: 'request'; request: BrowserRequest; given: boolean; text?: string }
  /** Without `text`, it was a picture or a masked field's value. */
  | { topic: 'copied'; text?: string }
  | { topic: 'program'; url: string }
  | { topic: 'message'; text: string }
  | { topic: 'captcha'; vendor?: CaptchaKind }
);

const ADVICE: Partial<Record<BrowserRequest, Message>> = {
  passkey: hint` Use the site's other way to sign in.`,
  paste: hint` Paste with ${toolFor('key')}, or use ${toolFor('fill')}.`,
};

export function describePageNotice(notice: PageNotice): Message {
  switch (notice.topic) {
    case 'request': {
      const { request, given, text } = notice;
      const asked = `The page asked for ${REQUESTS[request]}${text ? `, with ${quote(text, 300)}` : ''}`;
      return given ? `${asked}, and was given it.` : say`${asked}, and was refused.${ADVICE[request] ?? ''}`;
    }
    case 'copied':
      return notice.text === undefined
        ? 'Something that cannot be quoted was copied to the clipboard.'
        : `Copied to the clipboard: ${quote(notice.text, 600)}`;
    case 'program':
      return `The page tried to open ${quote(notice.url, 300)} in another program, which this browser does not do.`;
    case 'message':
      return `The page showed a message that has gone again: ${quote(notice.text, 300)}`;
    case 'captcha':
      return say`The page shows a CAPTCHA${notice.vendor ? ` (${notice.vendor})` : ''}, which is for a person to solve. ${hint`Ask for one with ${toolFor('help')}.`}`;
  }
}

export const ONLY_PIXELS_CHANGED = say`The page looks different, in a way that the outline does not show. ${hint`Use ${toolFor('screenshot')} to see.`}`;
