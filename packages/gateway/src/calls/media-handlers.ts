import { WheelhouseError, type MediaOperationName } from '@wheelhouse/base';
import type { MediaSignalling } from '../socket/media-signalling.ts';
import { sessionOf, type CallContext, type Handler } from './call-context.ts';

function mediaOf({ media }: CallContext): MediaSignalling {
  if (!media) throw new WheelhouseError('bad-input', "Video is signalled over the session's WebSocket.");
  return media;
}

const screenOf = (context: CallContext) => sessionOf(context).screenFor(context.caller.identity);

export const mediaHandlers: { [Name in MediaOperationName]: Handler<Name> } = {
  openMedia: (_input, context) => mediaOf(context).open(screenOf(context)),
  consumeMedia: async ({ RtpCapabilities }, context) => ({ Consumer: await mediaOf(context).consume(RtpCapabilities) }),
  async connectMedia({ DtlsParameters }, context) {
    await mediaOf(context).connect(DtlsParameters);
    return { Connected: true };
  },
  async closeMedia(_input, context) {
    await mediaOf(context).closeViewer();
    return { Closed: true };
  },
  async openFrames(_input, context) {
    await mediaOf(context).openFrames(screenOf(context));
    return { Opened: true };
  },
  acknowledgeFrame(_input, context) {
    mediaOf(context).acknowledgeFrame();
    return { Acknowledged: true };
  },
  async closeFrames(_input, context) {
    await mediaOf(context).closeFrames();
    return { Closed: true };
  },
};
