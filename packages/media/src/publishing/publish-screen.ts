import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { isIPv6 } from 'node:net';
import { Pace, WheelhouseError, messageOf, parseInput } from '@wheelhouse/base';
import { z } from 'zod';
import { FeedSubscription, installedSettings, type FeedSettings } from '../encoding/screen-feed.ts';
import type { EncodedFrame } from '../processes/protocol.ts';
import type { ScreenShare, ScreenSource, VideoOptions } from '../screen.ts';
import { RtpStream, readFeedback, type ScreenRtpParameters } from './rtp.ts';

// The parts of mediasoup that are used, spelled out so that a host's own copy fits, whatever its release.
export interface HostProducer {
  readonly id: string;
  readonly observer: { once(event: 'close', listener: () => void): unknown };
  send(packet: Buffer): void;
}

export interface HostRouter<Producer extends HostProducer> {
  createDirectTransport(): Promise<{
    produce(options: {
      kind: 'video';
      rtpParameters: ScreenRtpParameters;
      appData: { source: 'screen' };
    }): Promise<Producer>;
    on(event: 'rtcp', listener: (packet: Buffer) => void): unknown;
    close(): void;
  }>;
}

/** Publishes `source` as a video producer on a mediasoup router, until the share, the producer or the router closes. */
export async function publishScreen<Producer extends HostProducer>(
  router: HostRouter<Producer>,
  source: ScreenSource,
  options: VideoOptions = {},
): Promise<ScreenShare & { producer: Producer }> {
  const settings = await installedSettings(options);
  const { producer, subscription } = await produceScreen(router, source, new RtpStream(settings.codec), settings);
  return { producer, ...subscription.share };
}

export async function produceScreen<Producer extends HostProducer>(
  router: HostRouter<Producer>,
  source: ScreenSource,
  stream: RtpStream,
  settings: FeedSettings,
): Promise<{ producer: Producer; subscription: FeedSubscription }> {
  const transport = await router.createDirectTransport();
  const options = { kind: 'video', rtpParameters: stream.parameters, appData: { source: 'screen' } } as const;
  const producer = await transport.produce(options).catch((error) => {
    transport.close();
    throw new WheelhouseError(
      'unsupported',
      `The router refused the screen: ${messageOf(error)}. Its mediaCodecs must include screenCodec('${settings.codec}').`,
      { cause: error },
    );
  });
  const link = { send: (packet: Buffer) => producer.send(packet), close: () => transport.close() };
  const track = new ScreenTrack(source, stream, link, settings);
  transport.on('rtcp', (packet) => track.receiveRtcp(packet));
  producer.observer.once('close', () => void track.subscription.close());
  await track.subscription.started;
  return { producer, subscription: track.subscription };
}

const destinationSchema = z.object({
  ip: z.union([z.ipv4(), z.ipv6()], { error: 'expected an IP address' }),
  port: z.int().min(1).max(65_535),
});

/**
 * Sends `source` as unencrypted RTP to a mediasoup `PlainTransport` made with `comedia` and `rtcpMux`. Give the
 * returned `rtpParameters` to that transport's `produce`.
 */
export async function sendScreenRtp(
  destination: { ip: string; port: number },
  source: ScreenSource,
  options: VideoOptions = {},
): Promise<ScreenShare & { rtpParameters: ScreenRtpParameters }> {
  const { ip, port } = parseInput(destinationSchema, destination, 'RTP destination');
  const settings = await installedSettings(options);
  const socket = createSocket(isIPv6(ip) ? 'udp6' : 'udp4');
  try {
    // A connected socket hears only its peer, so nobody else can ask for key frames.
    socket.connect(port, ip);
    await once(socket, 'connect');
  } catch (error) {
    socket.close();
    throw error;
  }
  const stream = new RtpStream(settings.codec);
  const link = { send: (packet: Buffer) => socket.send(packet), close: () => socket.close() };
  const track = new ScreenTrack(source, stream, link, settings);
  socket.on('message', (packet) => track.receiveRtcp(packet)).on('error', settings.onError);
  await track.subscription.started;
  return { rtpParameters: stream.parameters, ...track.subscription.share };
}

/** A large frame leaves at this multiple of the bit rate, after a first burst, so that it overflows no small buffer. */
const PACING = { factor: 5, burstMs: 20 };
/** It divides 2^16, so a packet's place follows from its sequence number. */
const MAX_RESENDABLE_PACKETS = 1024;

const sequenceOf = (packet: Buffer) => packet.readUInt16BE(2);

/** Where a track's packets go. */
interface RtpLink {
  send(packet: Buffer): void;
  close(): void;
}

/** A screen sent as RTP over a link that it owns. */
class ScreenTrack {
  readonly subscription: FeedSubscription;
  readonly #pace = new Pace(PACING.burstMs);
  readonly #waiting: Buffer[] = [];
  readonly #sent: Buffer[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(
    source: ScreenSource,
    stream: RtpStream,
    private readonly link: RtpLink,
    private readonly settings: FeedSettings,
  ) {
    const enqueue = (frame: EncodedFrame) => {
      this.#waiting.push(...stream.packets(frame));
      this.#drain();
    };
    this.subscription = new FeedSubscription(source, settings, enqueue, () => {
      clearTimeout(this.#timer);
      link.close();
    });
  }

  receiveRtcp(rtcp: Buffer): void {
    const { wantsKeyFrame, lost } = readFeedback(rtcp);
    if (wantsKeyFrame) this.subscription.requestKeyFrame();
    for (const sequence of new Set(lost)) {
      const packet = this.#sent[sequence % MAX_RESENDABLE_PACKETS];
      if (packet && sequenceOf(packet) === sequence) this.#send(packet);
    }
  }

  #drain(): void {
    clearTimeout(this.#timer);
    const now = performance.now();
    while (this.#pace.allowedAt <= now) {
      const packet = this.#waiting.shift();
      if (!packet) return;
      this.#pace.spend((8000 * packet.length) / (PACING.factor * this.subscription.bitrate), now);
      this.#sent[sequenceOf(packet) % MAX_RESENDABLE_PACKETS] = packet;
      this.#send(packet);
    }
    this.#timer = setTimeout(() => this.#drain(), this.#pace.allowedAt - now);
  }

  #send(packet: Buffer): void {
    try {
      this.link.send(packet);
    } catch (error) {
      this.settings.onError(error);
    }
  }
}
