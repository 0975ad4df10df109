import { parseLink } from '@wheelhouse/base';
import { request } from '../transport.ts';
import { SessionClient } from './clients.ts';

const PREFIX = 'wheelhouse.v1.guest ';
/** A token is worth nothing once its session has ended. This only keeps old ones from piling up. */
const KEPT_MS = 30 * 86_400_000;

/** A browser may refuse storage, above all to an embedded page. Then each visit is a new guest's. */
function withStorage<T>(use: (storage: Storage) => T): T | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

/** An app that gives another name means another person. */
const keyOf = (link: string, name = '') => `${PREFIX}${parseLink(link).token} ${name}`;

function recall(key: string): string | undefined {
  const [savedAt, token] = withStorage((storage) => storage.getItem(key))?.split(' ') ?? [];
  return Date.now() - Number(savedAt) < KEPT_MS ? token : undefined;
}

function remember(key: string, token: string): void {
  withStorage((storage) => {
    for (const old of Object.keys(storage)) if (old.startsWith(PREFIX) && !recall(old)) storage.removeItem(old);
    storage.setItem(key, `${Date.now()} ${token}`);
  });
}

/**
 * Like `SessionClient.join`, but a browser that has opened this link before is the same guest again. The proof is the
 * guest's own token, which only this browser has.
 */
export async function joinAsBefore(link: string, name?: string): Promise<SessionClient> {
  const address = parseLink(link);
  const key = keyOf(link, name);
  const known = recall(key);
  if (known) return new SessionClient({ ...address, token: known });
  const { Token, Guest } = await request(address, 'join', { Name: name });
  // Another tab, or another element, may have joined meanwhile.
  const token = recall(key) ?? Token;
  if (Guest) remember(key, token);
  return new SessionClient({ ...address, token });
}

/** Makes this browser's next `joinAsBefore` a new guest's. */
export function forgetGuest(link: string, name?: string): void {
  withStorage((storage) => storage.removeItem(keyOf(link, name)));
}
