import { MAX_RETRY_WAIT_MS, jsonOr, retryAfterMs, type TokenUsage, type Viewport } from '@wheelhouse/base';
import { RunError } from '../errors.ts';

export const VENDORS = ['anthropic', 'openai', 'openai-compatible'] as const;
export type Vendor = (typeof VENDORS)[number];

export interface ChosenModel {
  vendor: Vendor;
  id: string;
  apiKey: string | undefined;
  baseURL: string | undefined;
}

interface Picture {
  mediaType: 'image/png' | 'image/jpeg' | 'image/webp';
  base64: string;
}

export interface UserMessage {
  /** One for each tool call of the model's last reply. */
  results?: { id: string; text: string; failed: boolean }[];
  /** The texts that go first, and that the next request will begin with too. */
  stable?: string[];
  text: string;
  pictures: Picture[];
}

export interface ModelReply {
  text: string;
  calls: { id: string; name: string; input: unknown }[];
  /** Why none of it may be acted on. */
  unusable?: 'refused' | 'truncated';
  usage: Omit<TokenUsage, 'ModelCalls'>;
}

export interface ConversationSetup {
  /** The same in every request, so that the provider can cache it. */
  system: string;
  tools?: { name: string; description: string; parameters: Record<string, unknown> }[];
}

/** An exchange with one model. It only ever grows, as providers require of one that holds their reasoning. */
export type Conversation = (turn: UserMessage, signal: AbortSignal) => Promise<ModelReply>;

/** Reasoning counts towards it. */
export const MAX_OUTPUT_TOKENS = 16_000;
/** For one reply, with the SDK's retries. */
export const REPLY_TIMEOUT_MS = 300_000;

export const dataUrlOf = ({ mediaType, base64 }: Picture): string => `data:${mediaType};base64,${base64}`;

/** The SDKs wait for as long as `Retry-After` says, which for a spent quota can be hours. */
export const fetchWithoutLongRetries: typeof fetch = async (input, init) => {
  const response = await fetch(input, init);
  if ((retryAfterMs(response.headers) ?? 0) <= MAX_RETRY_WAIT_MS) return response;
  const headers = new Headers(response.headers);
  headers.set('x-should-retry', 'false');
  return new Response(response.body, { status: response.status, headers });
};

/** Arguments that are not JSON stay text, which the tool's schema then refuses. */
export const parseArguments = (written: string): unknown => jsonOr(written, written || '{}');

// The strictest of the providers' limits. Past 20 images, one of them allows only small ones.
export const MAX_PICTURES = 20;
export const MAX_CHARACTERS_IN_ALL = 24_000_000;
const MAX_CHARACTERS = 5_000_000;
const MAX_SIDE_PIXELS = 8000;

/** The newest screenshots that fit in one request, oldest first. */
export async function fitPictures(screenshots: readonly string[]): Promise<Picture[]> {
  const pictures: Picture[] = [];
  let room = MAX_CHARACTERS_IN_ALL;
  for (const screenshot of screenshots.filter(Boolean).slice(-MAX_PICTURES).toReversed()) {
    const picture = await fitPicture(screenshot);
    if ((room -= picture.base64.length) < 0) break;
    pictures.unshift(picture);
  }
  return pictures;
}

export const mediaTypeOf = (base64: string): Picture['mediaType'] =>
  base64.startsWith('/9j/') ? 'image/jpeg' : base64.startsWith('UklGR') ? 'image/webp' : 'image/png';

/** Undefined for another format. */
export function sizeOfPng(base64: string): Viewport | undefined {
  const header = Buffer.from(base64.slice(0, 32), 'base64');
  const isPng = header.length === 24 && header.toString('latin1', 12, 16) === 'IHDR';
  return isPng ? { Width: header.readUInt32BE(16), Height: header.readUInt32BE(20) } : undefined;
}

/** Anthropic scales a picture down past a longest side, or a number of 28-pixel squares. Older models take less. */
const UNSCALED = { older: { side: 1568, squares: 1568 }, current: { side: 2576, squares: 4784 } };

/** Anthropic advises pixels for its models. They hold only if the model sees the picture at its own size. */
export function takesPixels({ vendor, id }: ChosenModel, { Width, Height }: Viewport, base64: string): boolean {
  const { side, squares } = UNSCALED[/claude-(3|[a-z]+-4(?!-[7-9]))/.test(id) ? 'older' : 'current'];
  const fits = Math.max(Width, Height) <= side && Math.ceil(Width / 28) * Math.ceil(Height / 28) <= squares;
  return vendor === 'anthropic' && fits && base64.length <= MAX_CHARACTERS;
}

async function fitPicture(base64: string): Promise<Picture> {
  const size = sizeOfPng(base64);
  const side = size ? Math.max(size.Width, size.Height) : 0;
  if (base64.length <= MAX_CHARACTERS && side <= MAX_SIDE_PIXELS) return { mediaType: mediaTypeOf(base64), base64 };
  if (size) return fitPicture(await halved(base64));
  throw new RunError(
    'InvalidInput',
    'A screenshot is over 5 MB in base64. Lower its quality, or give a PNG, which is scaled down.',
  );
}

async function halved(base64: string): Promise<string> {
  const { PNG } = await import('pngjs');
  const { data, width, height } = PNG.sync.read(Buffer.from(base64, 'base64'));
  const small = new PNG({ width: Math.ceil(width / 2), height: Math.ceil(height / 2) });
  const at = (x: number, y: number, channel: number) =>
    data[(Math.min(y, height - 1) * width + Math.min(x, width - 1)) * 4 + channel] ?? 0;
  for (let index = 0; index < small.data.length; index++) {
    const [pixel, channel] = [index >> 2, index & 3];
    const [x, y] = [(pixel % small.width) * 2, Math.floor(pixel / small.width) * 2];
    small.data[index] =
      (at(x, y, channel) + at(x + 1, y, channel) + at(x, y + 1, channel) + at(x + 1, y + 1, channel)) / 4;
  }
  return PNG.sync.write(small, { colorType: 2, filterType: 1 }).toString('base64');
}
