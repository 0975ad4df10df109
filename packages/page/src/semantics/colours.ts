// Colours in the plain words that a person would use for them.

const HUES = Object.entries({
  red: 14,
  orange: 42,
  yellow: 68,
  green: 168,
  teal: 186,
  blue: 255,
  purple: 305,
  pink: 345,
});
const MAX_COLOURS_KEPT = 500;

let pixel: OffscreenCanvasRenderingContext2D | null | undefined;
const words = new Map<string, string | undefined>();

/** A canvas turns any colour space into sRGB. */
function channelsOf(colour: string): number[] {
  if (colour.startsWith('rgb')) return (colour.match(/[\d.]+/g) ?? []).map((value, at) => +value / (at < 3 ? 255 : 1));
  pixel ??= new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  if (!pixel || !CSS.supports('color', colour)) return [];
  pixel.reset();
  pixel.fillStyle = colour;
  pixel.fillRect(0, 0, 1, 1);
  return [...pixel.getImageData(0, 0, 1, 1).data].map((value) => value / 255);
}

function wordFor([red, green = 0, blue = 0, alpha = 1]: number[]): string | undefined {
  if (red === undefined || alpha < 0.1) return undefined;
  const [high, low] = [Math.max(red, green, blue), Math.min(red, green, blue)];
  const [chroma, lightness] = [high - low, (high + low) / 2];
  if (chroma < 0.06 || chroma / (1 - Math.abs(2 * lightness - 1)) < 0.22)
    return lightness < 0.16 ? 'black' : lightness > 0.95 ? 'white' : 'grey';
  const sixths =
    high === red ? (green - blue) / chroma : high === green ? (blue - red) / chroma + 2 : (red - green) / chroma + 4;
  const hue = HUES.find(([, end]) => (sixths * 60 + 360) % 360 < end)?.[0] ?? 'red';
  if (hue === 'orange' && high < 0.7) return 'brown';
  return hue === 'red' && lightness > 0.8 && lightness < 0.9 && blue > green ? 'pink' : hue;
}

/** Undefined for no paint, a clear one or a gradient. */
export function colourWord(colour: string): string | undefined {
  if (words.size > MAX_COLOURS_KEPT) words.clear();
  if (!words.has(colour)) words.set(colour, wordFor(channelsOf(colour)));
  return words.get(colour);
}
