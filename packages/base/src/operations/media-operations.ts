import { z } from 'zod';
import { anyone, nothing, replies } from './operation.ts';

/** mediasoup's own structures, which mediasoup checks and Wheelhouse only carries. */
const mediasoupData = z.record(z.string(), z.unknown());
export type MediasoupData = z.infer<typeof mediasoupData>;

/** Signalling for one WebSocket's view of the screen, in the order of use: over WebRTC, then over the socket itself. */
export const mediaOperations = {
  openMedia: replies<{ RouterRtpCapabilities: MediasoupData; Transport: MediasoupData }>()({
    Summary: "Makes this socket's WebRTC transport, replacing an earlier one.",
    Roles: anyone,
    Input: nothing,
  }),
  consumeMedia: replies<{ Consumer: MediasoupData }>()({
    Summary: 'Makes the consumer of the screen track.',
    Roles: anyone,
    Input: z.strictObject({ RtpCapabilities: mediasoupData }),
  }),
  connectMedia: replies<{ Connected: true }>()({
    Summary: 'Completes DTLS.',
    Roles: anyone,
    Input: z.strictObject({ DtlsParameters: mediasoupData }),
  }),
  closeMedia: replies<{ Closed: true }>()({
    Summary: 'Closes the WebRTC transport.',
    Roles: anyone,
    Input: nothing,
  }),
  openFrames: replies<{ Opened: true }>()({
    Summary: 'Starts sending the screen over this socket, as one JPEG in each binary message.',
    Roles: anyone,
    Input: nothing,
  }),
  acknowledgeFrame: replies<{ Acknowledged: true }>()({
    Summary: 'Says that one JPEG was shown. At most two are sent ahead.',
    Roles: anyone,
    Input: nothing,
  }),
  closeFrames: replies<{ Closed: true }>()({
    Summary: 'Stops the JPEGs.',
    Roles: anyone,
    Input: nothing,
  }),
};
