// Runs in the viewer's browser, so it uses nothing from outside the function.

interface Point {
  x: number;
  y: number;
}
export type Target = { link: string; script: string } | { stream: string };

interface View extends HTMLElement {
  path?: string;
  connection: { call(name: string, input?: object): Promise<unknown> };
}

export type Probe = ReturnType<typeof createProbe>;

/** Watches a stream as its viewer. On every path, a frame counts as shown at the rendering step that shows it. */
export function createProbe() {
  const sleep = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
  const peers: RTCPeerConnection[] = [];
  const listeners = new Set<() => void>();
  let socketBytes = 0;
  let picture: HTMLCanvasElement | HTMLVideoElement;
  let view: View | undefined;
  let click: (point: Point) => unknown;

  globalThis.RTCPeerConnection = class extends RTCPeerConnection {
    constructor(configuration?: RTCConfiguration) {
      super(configuration);
      peers.push(this);
    }
  };
  globalThis.WebSocket = class extends WebSocket {
    constructor(url: string | URL) {
      super(url);
      this.addEventListener('message', ({ data }: MessageEvent<string | ArrayBuffer>) => {
        socketBytes += typeof data === 'string' ? data.length : data.byteLength;
      });
    }
  };

  function shown(element: typeof picture): void {
    picture = element;
    for (const listener of listeners) listener();
  }
  const followCanvas = (canvas: HTMLCanvasElement) => {
    const context = canvas.getContext('2d') as CanvasRenderingContext2D;
    const draw = context.drawImage.bind(context);
    let pending = 0;
    context.drawImage = (image: CanvasImageSource) => {
      draw(image, 0, 0);
      cancelAnimationFrame(pending);
      pending = requestAnimationFrame(() => shown(canvas));
    };
    return context;
  };
  const followVideo = (video: HTMLVideoElement): unknown =>
    video.requestVideoFrameCallback(() => (shown(video), followVideo(video)));

  /** Resolves to the time of the first frame for which `wanted` holds. */
  const frameWhere = (wanted: () => boolean) =>
    new Promise<number>((resolve, reject) => {
      const deadline = setTimeout(
        () =>
          reject(
            new Error(
              `The picture did not come. Path: ${view?.path}. Peers: ${peers.map((peer) => peer.connectionState).join()}. ${view?.shadowRoot?.textContent}`,
            ),
          ),
        20_000,
      );
      listeners.add(function check() {
        const now = performance.now();
        if (!wanted()) return;
        listeners.delete(check);
        clearTimeout(deadline);
        resolve(now);
      });
    });

  function lumaOf(image: CanvasImageSource, { x, y }: Point, width: number, height: number): Float32Array {
    const context = new OffscreenCanvas(width, height).getContext('2d') as OffscreenCanvasRenderingContext2D;
    context.drawImage(image, x, y, width, height, 0, 0, width, height);
    const { data } = context.getImageData(0, 0, width, height);
    const at = (index: number) => data[index] ?? 0;
    return new Float32Array(width * height).map(
      (_, i) => 0.299 * at(4 * i) + 0.587 * at(4 * i + 1) + 0.114 * at(4 * i + 2),
    );
  }
  const bitmapOf = (base64: string) =>
    createImageBitmap(new Blob([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))]));
  let kept: Float32Array;

  async function bytes(): Promise<number> {
    let total = socketBytes;
    for (const peer of peers.filter(({ connectionState }) => connectionState === 'connected')) {
      (await peer.getStats()).forEach((stats: RTCTransportStats) => {
        if (stats.type === 'transport') total += stats.bytesReceived ?? 0;
      });
    }
    return total;
  }

  function joinView(link: string): void {
    const made = (view = document.createElement('wheelhouse-view') as unknown as View);
    followCanvas(made.shadowRoot?.querySelector('canvas') as HTMLCanvasElement);
    followVideo(made.shadowRoot?.querySelector('video') as HTMLVideoElement);
    made.setAttribute('link', link);
    document.body.append(made);
    click = ({ x, y }) => made.connection.call('sendInput', { Kind: 'pointer-click', X: x, Y: y });
  }

  function joinAgentBrowser(url: string): void {
    const canvas = Object.assign(document.createElement('canvas'), { width: 1280, height: 720 });
    const context = followCanvas(document.body.appendChild(canvas));
    const socket = new WebSocket(url);
    const send = (message: object) => socket.send(JSON.stringify(message));
    socket.addEventListener('message', ({ data }: MessageEvent<string>) => {
      const message = JSON.parse(data) as { type: string; seq: number; data: string };
      if (message.type !== 'frame') return;
      const jpeg = (Uint8Array as unknown as { fromBase64(text: string): BlobPart }).fromBase64(message.data);
      void createImageBitmap(new Blob([jpeg])).then((image) => {
        context.drawImage(image, 0, 0);
        image.close();
        send({ type: 'ack', seq: message.seq });
      });
    });
    click = (point) => {
      for (const eventType of ['mousePressed', 'mouseReleased'])
        send({ type: 'input_mouse', eventType, ...point, button: 'left', clickCount: 1 });
    };
  }

  return {
    /** Milliseconds to the first picture, and to the first frame of the video track if there is to be one. */
    async join(target: Target, hasTrack: boolean) {
      if ('script' in target) await import(target.script);
      const start = performance.now();
      const first = frameWhere(() => true);
      const track = hasTrack ? frameWhere(() => picture instanceof HTMLVideoElement) : NaN;
      if ('link' in target) joinView(target.link);
      else joinAgentBrowser(target.stream);
      return { picture: (await first) - start, track: (await track) - start };
    },
    takeWheel: () => view?.connection.call('takeControl'),
    path: () => view?.path,
    click: (point: Point) => click(point),

    /** Milliseconds from each click on the marker until it is seen to flip. */
    async clicks(marker: Point, count: number) {
      const isWhite = () => (lumaOf(picture, marker, 1, 1)[0] ?? 0) > 128;
      const times: number[] = [];
      while (times.length < count) {
        await sleep(150 + 300 * Math.random());
        const was = isWhite();
        const start = performance.now();
        const [end] = await Promise.all([frameWhere(() => isWhite() !== was), click(marker)]);
        times.push(end - start);
      }
      return times;
    },

    async watch(ms: number) {
      const before = await bytes();
      const times = [performance.now()];
      const note = () => times.push(performance.now());
      listeners.add(note);
      await sleep(ms);
      listeners.delete(note);
      const seconds = (performance.now() - (times[0] ?? 0)) / 1000;
      const gaps = times.map((time, index) => (times[index + 1] ?? performance.now()) - time);
      const mbps = (8e-6 * ((await bytes()) - before)) / seconds;
      return { fps: (times.length - 1) / seconds, longestGapMs: Math.max(...gaps), mbps };
    },

    /** Clicks, and keeps what is shown `ms` later. */
    async keepAfter(point: Point, ms: number) {
      await Promise.all([click(point), sleep(ms)]);
      kept = lumaOf(picture, { x: 0, y: 0 }, 1280, 720);
    },

    /** The mean SSIM of the kept picture's luma, over 8 by 8 windows, against a PNG. */
    async ssim(png: string) {
      const truth = lumaOf(await bitmapOf(png), { x: 0, y: 0 }, 1280, 720);
      const [c1, c2] = [(0.01 * 255) ** 2, (0.03 * 255) ** 2];
      let [sum, windows] = [0, 0];
      for (let top = 0; top <= 712; top += 4) {
        for (let left = 0; left <= 1272; left += 4, windows++) {
          let [a, b, squares, product] = [0, 0, 0, 0];
          for (let i = 0; i < 64; i++) {
            const at = (top + (i >> 3)) * 1280 + left + (i & 7);
            const [u, v] = [truth[at] ?? 0, kept[at] ?? 0];
            [a, b, squares, product] = [a + u / 64, b + v / 64, squares + (u * u + v * v) / 64, product + (u * v) / 64];
          }
          sum +=
            ((2 * a * b + c1) * (2 * (product - a * b) + c2)) / ((a * a + b * b + c1) * (squares - a * a - b * b + c2));
        }
      }
      return sum / windows;
    },

    /** Adds viewers that receive and decrypt the track, but then decode none of it: one machine could not decode them all. */
    async crowd(link: string, count: number) {
      let decoding = true;
      globalThis.RTCPeerConnection = class extends RTCPeerConnection {
        constructor(configuration?: RTCConfiguration) {
          super({ ...configuration, encodedInsertableStreams: true } as RTCConfiguration);
          this.addEventListener('track', ({ receiver }) => {
            const streams = (receiver as unknown as { createEncodedStreams(): TransformStream }).createEncodedStreams();
            const gate = new TransformStream({
              transform: (frame, out) => (decoding ? out.enqueue(frame) : undefined),
            });
            void streams.readable.pipeThrough(gate).pipeTo(streams.writable);
          });
        }
      };
      const views: View[] = [];
      const deadline = performance.now() + 120_000;
      while (views.length < count) {
        const next = document.createElement('wheelhouse-view') as unknown as View;
        next.style.width = '16px';
        next.setAttribute('link', link);
        document.body.prepend(next);
        views.push(next);
        while (views.length % 10 === 0 && views.some(({ path }) => path !== 'webrtc')) {
          if (performance.now() > deadline)
            throw new Error(`Of ${count} viewers, fewer than ${views.length} could join.`);
          await sleep(50);
        }
      }
      decoding = false;
    },
  };
}
