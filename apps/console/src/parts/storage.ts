/** A browser may refuse storage to an embedded page. Then a reload starts afresh. */
export function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(sessionStorage);
  } catch {
    return undefined;
  }
}
