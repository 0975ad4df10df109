import { WheelhouseError } from '../errors.ts';

/** All that a client needs to reach one session. */
export interface SessionAddress {
  /** The server's address. */
  url: string;
  sessionID: string;
  token: string;
}

/** The token goes in the fragment, which browsers send to no server and no referrer. */
export function linkFor({ url, sessionID, token }: SessionAddress): string {
  return `${url}/s/${sessionID}#token=${token}`;
}

export function parseLink(link: string): SessionAddress {
  const [, url, sessionID, token] =
    /^(https?:\/\/[^?#]+)\/s\/([\w-]+)(?:\?[^#]*)?#token=([\w.-]+)$/.exec(link.trim()) ?? [];
  if (url && sessionID && token) return { url, sessionID, token };
  throw new WheelhouseError('bad-input', 'This link is incomplete. Copy all of it, including the part after "#".');
}
