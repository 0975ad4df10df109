import type { SessionConnection } from '../socket/session-connection.ts';

/** For a call whose failure means that the socket has gone, and what it was about with it. */
export const ignore = (): undefined => undefined;

/**
 * Receives the screen as JPEGs over the socket until `signal` aborts. The server sends the next only once `show` has
 * resolved for an earlier one. Rejects if the server will not send any.
 */
export async function receiveFrames(
  connection: SessionConnection,
  show: (image: ImageBitmap) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  let decoded = Promise.resolve();
  const unsubscribe = connection.on('media-data', (jpeg) => {
    // In order, since a later frame can be quicker to decode.
    decoded = decoded
      .then(() => createImageBitmap(new Blob([jpeg], { type: 'image/jpeg' })))
      .then((image) => (signal.aborted ? image.close() : show(image)))
      .catch(ignore)
      .then(() => void (signal.aborted || connection.call('acknowledgeFrame').catch(ignore)));
  });
  const stop = () => {
    unsubscribe();
    connection.call('closeFrames').catch(ignore);
  };
  signal.addEventListener('abort', stop, { once: true });
  await connection.call('openFrames');
}
