import { WheelhouseError } from '@wheelhouse/base';
import type { types } from 'mediasoup-client';
import type { SessionConnection } from '../socket/session-connection.ts';

/** A browser takes up to half a minute to give up, and with no candidate to try it never does. */
const CONNECT_DEADLINE_MS = 10_000;

/** Receives the screen track until `signal` aborts. Rejects when the track is lost, or cannot get through. */
export async function receiveWebRtc(
  connection: SessionConnection,
  show: (track: MediaStreamTrack) => void,
  signal: AbortSignal,
): Promise<void> {
  const options = { Signal: signal };
  const [{ Device, detectDeviceAsync }, offer] = await Promise.all([
    import('mediasoup-client'),
    connection.call('openMedia', {}, options),
  ]);
  // It does not recognise every browser that is built on Chromium, such as a headless one on a page without TLS.
  const device = await Device.factory({ handlerName: (await detectDeviceAsync()) ?? 'Chrome111' });
  await device.load({ routerRtpCapabilities: offer.RouterRtpCapabilities });
  signal.throwIfAborted();
  const transport = device.createRecvTransport(offer.Transport as unknown as types.TransportOptions);
  let deadline: ReturnType<typeof setTimeout> | undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      const lose = () => reject(new WheelhouseError('unavailable', "WebRTC cannot reach the server's media port."));
      deadline = setTimeout(lose, CONNECT_DEADLINE_MS);
      signal.addEventListener('abort', () => resolve(), { once: true });
      transport.on('connect', ({ dtlsParameters }, connected, failed) => {
        connection.call('connectMedia', { DtlsParameters: dtlsParameters }, options).then(() => connected(), failed);
      });
      transport.on('connectionstatechange', (state) => {
        if (state === 'connected') clearTimeout(deadline);
        if (state === 'failed' || state === 'disconnected') lose();
      });
      connection
        .call('consumeMedia', { RtpCapabilities: device.rtpCapabilities }, options)
        .then(({ Consumer }) => transport.consume(Consumer as unknown as types.ConsumerOptions))
        .then(({ track, rtpReceiver }) => {
          // A person steering the page wants each frame at once, more than evenly paced ones.
          if (rtpReceiver) rtpReceiver.jitterBufferTarget = 0;
          if (!signal.aborted) show(track);
        })
        .catch(reject);
    });
  } finally {
    clearTimeout(deadline);
    transport.close();
  }
}
