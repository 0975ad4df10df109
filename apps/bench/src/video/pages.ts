import { createServer } from 'node:http';
import type { Defer } from '@wheelhouse/base';
import { listen } from '../measuring/bench.ts';

/** Where a click flips the marker between black and white, and where one starts or stops the scrolling. */
export const MARKER = { x: 24, y: 24 };
export const SCROLL_SWITCH = { x: 600, y: 400 };

/** It scrolls at 600 pixels a second, down and up. */
const CONTROLS = `<!doctype html><link rel="icon" href="data:,">
  <style>body { font: 14px/1.5 sans-serif; margin: 0 64px; pointer-events: none } pre { background: #efc; padding: 6px }</style>
  <div id="marker" style="position: fixed; inset: 0; width: 48px; height: 48px; background: black"></div>
  <script>
    let scrolling;
    function step(from, start, now) {
      scrollTo(0, 6000 - Math.abs(6000 - Math.round(from + 0.6 * Math.max(0, now - start)) % 12000));
      scrolling = requestAnimationFrame((time) => step(from, start, time));
    }
    addEventListener('pointerdown', ({ clientX }) => {
      if (clientX < 48) marker.style.background = marker.style.background === 'black' ? 'white' : 'black';
      else if (scrolling) scrolling = cancelAnimationFrame(scrolling);
      else step(scrollY, performance.now(), 0);
    });
  </script>`;

/** It never stops, so the page is never still. */
const SPINNER = `<style>@keyframes turn { to { rotate: 1turn } }</style>
  <div style="position: fixed; right: 24px; top: 24px; width: 24px; height: 24px; border: 4px solid #ccc; border-top-color: #06c; border-radius: 50%; animation: turn 1s linear infinite"></div>`;

/** A gallery of fractal noise, which has detail at every scale as photographs do. */
const PICTURES = `<script>
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  for (let count = 0; count < 96; count++) {
    const picture = Object.assign(document.createElement('canvas'), { width: 368, height: 240 });
    const context = picture.getContext('2d');
    for (let side = 3; side < 200; side *= 2) {
      const noise = new ImageData(side, side);
      for (let at = 0; at < noise.data.length; at++) noise.data[at] = at % 4 === 3 ? 255 : side > 12 && at % 4 ? noise.data[at - 1] : 256 * random();
      const layer = new OffscreenCanvas(side, side);
      layer.getContext('2d').putImageData(noise, 0, 0);
      context.globalAlpha = side === 3 ? 1 : 0.9 / Math.log2(side) - 0.03;
      context.drawImage(layer, 0, 0, 368, 240);
    }
    document.body.append(Object.assign(new Image(), { src: picture.toDataURL('image/jpeg'), hspace: 4 }));
  }
</script>`;

/** The start of a page of documentation, without what it would load. */
export async function proseOf(url: string): Promise<string> {
  const html = await (await fetch(url)).text();
  return html.slice(html.indexOf('<section'), html.indexOf('<section') + 150_000).replace(/<[^>]*$/, '');
}

/** Serves `/text`, `/spinner`, `/pictures`, and an empty page for viewers at `/`. Resolves to its address. */
export function servePages(defer: Defer, prose: string, host?: string): Promise<string> {
  const bodies: Partial<Record<string, string>> = {
    '/text': CONTROLS + prose,
    '/spinner': CONTROLS + SPINNER + prose,
    '/pictures': CONTROLS + PICTURES,
  };
  const server = createServer(({ url = '' }, response) => {
    response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' });
    response.end(bodies[url] ?? '<!doctype html><body style="margin: 0">');
  });
  return listen(defer, server, host);
}
