import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { isIPv6 } from 'node:net';
import { parseInput } from '@wheelhouse/base';
import { z } from 'zod';
import { installedSettings } from '../encoding/video-options.ts';
import { RtpStream, type ScreenRtpParameters } from '../rtp/rtp-stream.ts';
import type { ScreenShare, ScreenSource, VideoOptions } from '../screen.ts';
import { ScreenTrack } from './screen-track.ts';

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
  await track.tap.started;
  return { rtpParameters: stream.parameters, closed: track.tap.closed, close: () => track.tap.close() };
}
