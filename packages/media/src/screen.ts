import { WheelhouseError, type ScreencastOptions, type ScreencastSink, type SessionEvent } from '@wheelhouse/base';
import type { VideoCodec } from './processes/protocol.ts';

/** Something that can be watched. Sources with the same `id` share one encode. */
export interface ScreenSource {
  readonly id: string;
  start(sink: ScreencastSink, options?: ScreencastOptions): Promise<void>;
  stop(sink: ScreencastSink): Promise<void>;
  /** Calls `listener` when there will be no more to see. Returns the function that unsubscribes. */
  onEnded?(listener: () => void): () => void;
}

/** The arguments of mediasoup-client's `device.createRecvTransport`. */
export interface ViewerTransportOptions {
  id: string;
  iceParameters: object;
  iceCandidates: object[];
  dtlsParameters: object;
  iceServers: { urls: string[]; username?: string; credential?: string }[];
}

/** The arguments of mediasoup-client's `transport.consume`. */
export interface ViewerConsumerOptions {
  id: string;
  producerId: string;
  kind: 'video';
  rtpParameters: object;
}

/** The server's end of one viewer's connection. What it takes and gives is JSON, to and from mediasoup-client. */
export interface ScreenViewer {
  /** For `device.load`. */
  readonly routerRtpCapabilities: object;
  readonly transportOptions: ViewerTransportOptions;
  /** Answers the transport's `connect` event. */
  connect(dtlsParameters: unknown): Promise<void>;
  /** Takes `device.rtpCapabilities`. Video flows as soon as the transport has connected. */
  consume(rtpCapabilities: unknown): Promise<ViewerConsumerOptions>;
  close(): Promise<void>;
  /** Resolves once the viewer has ended, for whatever reason. To go on watching, open another. */
  readonly closed: Promise<void>;
  /** It was closed because its link cannot carry even the thinnest layer of the track. */
  readonly tooSlow: boolean;
}

/** A screen that is being sent into a meeting. */
export interface ScreenShare {
  close(this: void): Promise<void>;
  /** Resolves once capture and encoding have stopped, for whatever reason. */
  readonly closed: Promise<void>;
}

export interface VideoOptions {
  /** Default: VP8. */
  codec?: VideoCodec | undefined;
  /** From 1 to 60. Default: 30. */
  maxFps?: number | undefined;
  /** In bits a second, at most. Default: 4,000,000. */
  maxBitrate?: number | undefined;
  /** Told of faults that no call is waiting for, such as a crashed encoder. Default: a process warning. */
  onError?: ((error: unknown) => void) | undefined;
}

/** Give `username` and `credential`, or the relay's shared `secret`, from which short-lived ones are made. */
export interface TurnOptions {
  urls: string[];
  username?: string | undefined;
  credential?: string | undefined;
  secret?: string | undefined;
}

export interface MediaServerOptions extends VideoOptions {
  /** The local IP address that viewers connect to. */
  listenIp: string;
  /** The address that viewers are told, where it differs from `listenIp`. */
  announcedAddress?: string | undefined;
  /** The one UDP and TCP port for all viewers. Default: a free one. */
  port?: number | undefined;
  /** Holds the port while it is in use. Give it the engine's `ReservedPorts`, so that no page can reach it. */
  reservedPorts?: Set<number> | undefined;
  /** A relay for viewers who cannot reach the port. */
  turn?: TurnOptions | undefined;
}

/** What is needed of a `RemoteBrowserEngine`. */
export interface ScreenEngine {
  GetSession(
    sessionID: string,
  ): { Events: { Subscribe(listener: (event: SessionEvent) => void): () => void } } | undefined;
  PipeScreencastToTrack(sessionID: string, sink: ScreencastSink, options?: ScreencastOptions): Promise<void>;
  StopScreencast(sessionID: string, sink: ScreencastSink): Promise<void>;
}

/** A session's screen as everyone may see it: it stands still while the page is private. */
export function screenOf(engine: ScreenEngine, sessionID: string): ScreenSource {
  const events = engine.GetSession(sessionID)?.Events;
  if (!events) throw new WheelhouseError('not-found', `There is no session "${sessionID}". It may have ended.`);
  return {
    id: sessionID,
    start: (sink, options) => engine.PipeScreencastToTrack(sessionID, sink, { MaxFps: options?.MaxFps }),
    stop: (sink) => engine.StopScreencast(sessionID, sink),
    onEnded: (listener) => events.Subscribe(({ Type }) => Type === 'ended' && listener()),
  };
}
