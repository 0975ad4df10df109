import { createHmac } from 'node:crypto';
import { parseInput } from '@wheelhouse/base';
import { z } from 'zod';
import type { TurnOptions, ViewerTransportOptions } from '../screen.ts';

const CREDENTIAL_LIFE_SECONDS = 24 * 60 * 60;

const turnSchema = z
  .object({
    urls: z
      .array(z.string().regex(/^turns?:[^/\s]+$/, 'expected an address such as turn:relay.example.com:3478'))
      .min(1),
    username: z.string().optional(),
    credential: z.string().optional(),
    secret: z.string().optional(),
  })
  .refine(({ username, credential, secret }) => (secret ? !credential : username && credential), {
    error: 'expected either a username and a credential, or a secret',
  });

/** Gives the function that makes each viewer's list. A secret is used as coturn's `use-auth-secret` expects. */
export function iceServersFor(turn: TurnOptions | undefined): () => ViewerTransportOptions['iceServers'] {
  if (!turn) return () => [];
  const { urls, username, credential, secret } = parseInput(turnSchema, turn, 'TURN settings');
  if (!secret) return () => [{ urls, username, credential }];
  return () => {
    const expiring = `${Math.floor(Date.now() / 1000) + CREDENTIAL_LIFE_SECONDS}:${username ?? 'wheelhouse'}`;
    return [{ urls, username: expiring, credential: createHmac('sha1', secret).update(expiring).digest('base64') }];
  };
}
