import { lookup } from 'node:dns/promises';
import { WheelhouseError, messageOf } from '@wheelhouse/base';
import { MediaServer } from '@wheelhouse/media';
import type { ConfigFile, RemoteBrowserEngine } from '@wheelhouse/server';

/** Starts WebRTC for `serve`, or says why there is none. `own` is given whatever closes it. */
export async function startMedia(
  settings: ConfigFile & { Host: string },
  engine: RemoteBrowserEngine,
  own: (close: () => unknown) => void,
  onError: (error: unknown) => void,
): Promise<MediaServer | undefined> {
  const { TurnUrls: urls = [], TurnUsername: username, TurnCredential: credential, TurnSecret: secret } = settings;
  const media = new MediaServer({
    listenIp: await addressOf(settings.Host),
    announcedAddress: settings.MediaAddress ?? publicHost(settings.PublicUrl),
    port: settings.MediaPort,
    reservedPorts: engine.ReservedPorts,
    turn: urls.length > 0 || username || credential || secret ? { urls, username, credential, secret } : undefined,
    codec: settings.VideoCodec,
    maxFps: settings.VideoFps,
    maxBitrate: settings.VideoBitrate,
    onError,
  });
  own(() => media.close());
  try {
    await media.start();
    return media;
  } catch (error) {
    // A wrong port or address is the operator's to mend.
    if (!(error instanceof WheelhouseError && error.Code === 'unsupported')) throw error;
    console.error(`${error.message}\nThere is no WebRTC, so viewers get the picture over the WebSocket.`);
    return undefined;
  }
}

/** mediasoup listens on addresses only. */
async function addressOf(host: string): Promise<string> {
  const { address } = await lookup(host, { verbatim: false }).catch((cause: unknown) => {
    throw new WheelhouseError('bad-input', `Cannot listen on ${host}: ${messageOf(cause)}. Choose another --host.`, {
      cause,
    });
  });
  return address;
}

/** Browsers take no candidate named `localhost`. */
function publicHost(publicUrl: string | undefined): string | undefined {
  const host = publicUrl && new URL(publicUrl).hostname.replace(/^\[|\]$/g, '');
  return host === 'localhost' ? undefined : host;
}
