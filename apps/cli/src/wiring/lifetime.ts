/** Resolves to the signal when the process is asked to stop. A second request ends it at once. */
export function stopRequested(): Promise<string> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
      // Not `once`: a library that finds itself the signal's only listener, as signal-exit does, ends the process.
      process.on(signal, function heard() {
        setImmediate(() => process.off(signal, heard));
        resolve(signal);
      });
    }
  });
}

/** Runs `work`, then closes whatever it has opened, the newest first, also when it fails. */
export async function owning(work: (own: (close: () => unknown) => void) => Promise<void>): Promise<void> {
  const closers: (() => unknown)[] = [];
  try {
    await work((close) => closers.unshift(close));
  } finally {
    for (const close of closers) await close();
  }
}
