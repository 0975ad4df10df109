/** A canvas's track carries only what is drawn after someone attaches to it, so a still picture is drawn again. */
const REDRAW_MS = 250;
const FILL = { position: 'absolute', inset: '0', width: '100%', height: '100%', objectFit: 'contain' };

/** Where the picture is shown: a video for the track, under a canvas for single frames. */
export class ScreenSurface {
  readonly element = document.createElement('div');
  readonly #video = document.createElement('video');
  readonly #canvas = document.createElement('canvas');
  #playing = false;
  #stream: MediaStream | undefined;

  constructor() {
    // Muted, so that browsers play it without a click.
    Object.assign(this.#video, { muted: true, playsInline: true, disablePictureInPicture: true });
    Object.assign(this.element.style, { position: 'relative', width: '100%', height: '100%' });
    for (const layer of [this.#video, this.#canvas]) Object.assign(layer.style, FILL, { pointerEvents: 'none' });
    this.element.append(this.#video, this.#canvas);
  }

  /** It is taken from the canvas, since a meeting that has published a track cannot follow its replacement. */
  get stream(): MediaStream {
    if (this.#stream) return this.#stream;
    this.#canvas.getContext('2d');
    this.#stream = this.#canvas.captureStream();
    for (const track of this.#stream.getTracks()) track.contentHint = 'text';
    this.#copyEachFrame();
    return this.#stream;
  }

  /** Keeps `stream` fed until `signal` aborts. */
  keepStreaming(signal: AbortSignal): void {
    const timer = setInterval(() => this.#stream && this.#redraw(), REDRAW_MS);
    signal.addEventListener('abort', () => clearInterval(timer), { once: true });
  }

  /** Calls `onPlaying` when the track's first frame has taken the canvas's place. */
  play(track: MediaStreamTrack, onPlaying: () => void, signal: AbortSignal): void {
    const reveal = () => {
      this.#setPlaying(true);
      onPlaying();
    };
    this.#video.addEventListener('playing', reveal, { once: true, signal });
    this.#video.srcObject = new MediaStream([track]);
    // Autoplay would pause while the element is out of view. If this is refused, the socket's frames go on.
    this.#video.play().catch(() => undefined);
  }

  /** The last picture stays. */
  stopPlaying(): void {
    if (this.#playing) this.#redraw();
    this.#setPlaying(false);
    this.#video.srcObject = null;
  }

  draw(image: CanvasImageSource, width: number, height: number): void {
    const canvas = this.#canvas;
    if (width === 0) return;
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    canvas.getContext('2d')?.drawImage(image, 0, 0);
  }

  #setPlaying(playing: boolean): void {
    this.#playing = playing;
    this.#canvas.style.visibility = playing ? 'hidden' : '';
  }

  #redraw(): void {
    if (this.#playing) this.draw(this.#video, this.#video.videoWidth, this.#video.videoHeight);
    else this.draw(this.#canvas, this.#canvas.width, this.#canvas.height);
  }

  #copyEachFrame(): void {
    this.#redraw();
    this.#video.requestVideoFrameCallback(() => this.#copyEachFrame());
  }
}
