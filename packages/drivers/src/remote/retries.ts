// The SDKs' own retries are off: they repeat a request that may have started a billed browser, and wait for as long as
// they are told. Hyperbrowser's has none.

import { setTimeout } from 'node:timers/promises';
import { MAX_RETRY_WAIT_MS, retryAfterMs } from '@wheelhouse/base';
import pRetry from 'p-retry';

const RETRIES = 2;
const FIRST_WAIT_MS = 500;

interface VendorError {
  status?: number;
  statusCode?: number;
  headers?: Record<string, string>;
}

/** Undefined if no reply came. */
export function statusOf(error: unknown): number | undefined {
  const { status, statusCode } = Object(error) as VendorError;
  return status ?? statusCode;
}

const mayPass = (status: number | undefined) =>
  status === undefined || status === 408 || status === 429 || status >= 500;

/** For a call that does no harm when it is made twice. */
export const withRetries = <T>(call: () => Promise<T>, isWorthRetrying = mayPass): Promise<T> =>
  pRetry(call, {
    retries: RETRIES,
    minTimeout: 0,
    async shouldRetry({ error, retriesConsumed }) {
      const wait =
        retryAfterMs(new Headers({ ...(error as VendorError).headers })) ?? FIRST_WAIT_MS * 2 ** retriesConsumed;
      return wait <= MAX_RETRY_WAIT_MS && isWorthRetrying(statusOf(error)) && setTimeout(wait, true);
    },
  });

/** Only a refusal is tried again: after any other failure, the browser or task may exist already. */
export const starting = <T>(call: () => Promise<T>): Promise<T> => withRetries(call, (status) => status === 429);
