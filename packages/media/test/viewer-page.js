// Runs in the test's Chrome: paints the source's pictures, and watches the track as a real viewer does.
import { Device } from 'mediasoup-client';

const WORDS = 'the quick brown fox jumps over a lazy dog 0123456789 while small print stays legible'.split(' ');

/** A flat colour, or small text scrolled by `scroll` pixels. */
function paint({ colour = '#fff', width = 640, height = 360, scroll }) {
  const canvas = Object.assign(document.createElement('canvas'), { width, height });
  const context = canvas.getContext('2d', { willReadFrequently: true });
  context.fillStyle = colour;
  context.fillRect(0, 0, width, height);
  context.fillStyle = '#111';
  context.font = '12px sans-serif';
  for (let line = 0; scroll !== undefined && line * 18 < height + scroll; line++) {
    const words = Array.from(
      { length: 50 },
      (_, at) => WORDS[(line * 7 + at * (1 + (line % 5)) + (at >> 2)) % WORDS.length],
    );
    context.fillText(words.join(' '), 8, 14 + line * 18 - scroll);
  }
  return canvas.toDataURL('image/jpeg', 0.8).split(',')[1];
}

function pixels(image, width, height) {
  const context = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true });
  context.drawImage(image, 0, 0);
  return context.getImageData(0, 0, width, height).data;
}

const colourOf = (video) => Array.from(pixels(video, 20, 20).subarray(-4, -1));

const views = new Map();

async function watch({ routerRtpCapabilities, transportOptions }, protocol) {
  const { id } = transportOptions;
  // mediasoup-client does not recognise headless Chrome.
  const device = await Device.factory({ handlerName: 'Chrome111' });
  await device.load({ routerRtpCapabilities });
  const iceCandidates = transportOptions.iceCandidates.filter((candidate) => candidate.protocol === protocol);
  const transport = device.createRecvTransport({ ...transportOptions, iceCandidates });
  transport.on('connect', ({ dtlsParameters }, done, fail) => signal(id, 'connect', dtlsParameters).then(done, fail));
  const consumer = await transport.consume(await signal(id, 'consume', device.rtpCapabilities));
  const video = Object.assign(document.createElement('video'), { muted: true });
  video.srcObject = new MediaStream([consumer.track]);
  document.body.append(video);
  // Autoplay would wait until the element is in view. Leaving early interrupts this.
  video.play().catch(() => {});
  views.set(id, { video, consumer, transport });
}

function look(id) {
  const { video } = views.get(id);
  const { videoWidth: width, videoHeight: height } = video;
  return { width, height, colour: width ? colourOf(video) : [] };
}

/** The peak signal-to-noise ratio, in decibels, of what is shown against the JPEG that was sent. */
async function likeness(id, jpeg) {
  const { video } = views.get(id);
  const image = await createImageBitmap(await (await fetch(`data:image/jpeg;base64,${jpeg}`)).blob());
  const [shown, sent] = [video, image].map((picture) => pixels(picture, image.width, image.height));
  let error = 0;
  for (let green = 1; green < sent.length; green += 4) error += (shown[green] - sent[green]) ** 2;
  return 10 * Math.log10((255 ** 2 * (sent.length / 4)) / error);
}

function leave(id) {
  views.get(id).transport.close();
  views.get(id).video.remove();
}

async function stats(id) {
  return [...(await views.get(id).consumer.getStats()).values()].find(({ type }) => type === 'inbound-rtp');
}

/** A frame can be drawn only some time after `loadeddata` or `seeked`. Resolves to the new one's timestamp. */
async function otherFrame(video, earlier) {
  for (;;) {
    try {
      const frame = new VideoFrame(video);
      const { timestamp } = frame;
      frame.close();
      if (timestamp !== earlier) return timestamp;
    } catch {
      // It has no frame yet.
    }
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}

/** A recording's length, its colour at each of `seconds`, and the colour on which it ends. */
async function play(base64, seconds) {
  const video = Object.assign(document.createElement('video'), { muted: true, preload: 'auto' });
  const next = (event) =>
    new Promise((resolve, reject) => {
      video.addEventListener(event, resolve, { once: true });
      video.addEventListener('error', () => reject(new Error(video.error.message)), { once: true });
    });
  video.src = URL.createObjectURL(new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))]));
  await next('loadeddata');
  let shownAt = await otherFrame(video, undefined);
  const duration = Number.isFinite(video.duration) ? video.duration : undefined;
  const colours = [];
  for (const second of seconds) {
    const time = second < 0 ? duration + second : second;
    if (time !== video.currentTime) {
      video.currentTime = time;
      await next('seeked');
      shownAt = await otherFrame(video, shownAt);
    }
    colours.push(colourOf(video));
  }
  video.playbackRate = 16;
  // A file of one frame can end before playing has begun, which aborts `play`.
  await Promise.all([
    next('ended'),
    video.play().catch((error) => error.name === 'AbortError' || Promise.reject(error)),
  ]);
  return { duration, colours, last: colourOf(video) };
}

const state = (id) => views.get(id).transport.connectionState;

globalThis.viewer = { paint, state, play, watch, look, likeness, stats, leave };
