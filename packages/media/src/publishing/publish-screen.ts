import { WheelhouseError, messageOf } from '@wheelhouse/base';
import { installedSettings, type FeedSettings } from '../encoding/video-options.ts';
import { RtpStream, type ScreenRtpParameters } from '../rtp/rtp-stream.ts';
import type { ScreenShare, ScreenSource, VideoOptions } from '../screen.ts';
import { ScreenTrack } from './screen-track.ts';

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
  const { producer, track } = await produceScreen(router, source, new RtpStream(settings.codec), settings);
  return { producer, closed: track.tap.closed, close: () => track.tap.close() };
}

export async function produceScreen<Producer extends HostProducer>(
  router: HostRouter<Producer>,
  source: ScreenSource,
  stream: RtpStream,
  settings: FeedSettings,
): Promise<{ producer: Producer; track: ScreenTrack }> {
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
  producer.observer.once('close', () => void track.tap.close());
  await track.tap.started;
  return { producer, track };
}
