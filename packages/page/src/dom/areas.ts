// The areas of an image map have no boxes of their own.
import type { Box } from '../protocol.ts';

export function areasOf(image: Element): HTMLAreaElement[] {
  const name = CSS.escape(image.getAttribute('usemap')?.slice(1) ?? '');
  const root = image.getRootNode() as Document | ShadowRoot;
  return name ? [...(root.querySelector(`map[name="${name}"],map[id="${name}"]`)?.querySelectorAll('area') ?? [])] : [];
}

export function imageOf(area: HTMLAreaElement): Element | undefined {
  const images = (area.getRootNode() as Document | ShadowRoot).querySelectorAll('img[usemap]');
  return [...images].find((image) => image.checkVisibility() && areasOf(image).includes(area));
}

export function boxOfArea({ shape, coords }: HTMLAreaElement, image: Element): Box {
  const box = image.getBoundingClientRect();
  const numbers = (coords.match(/-?[\d.]+/g) ?? []).map(Number);
  if (numbers.length < 3) return box;
  const [x = 0, y = 0, radius = 0] = numbers;
  const corners = /^circ/i.test(shape) ? [x - radius, y - radius, x + radius, y + radius] : numbers;
  const along = (axis: number, start: number) => corners.filter((_, at) => at % 2 === axis).map((to) => start + to);
  const [across, down] = [along(0, box.left), along(1, box.top)];
  return { left: Math.min(...across), right: Math.max(...across), top: Math.min(...down), bottom: Math.max(...down) };
}
