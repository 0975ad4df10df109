/** A longer wait, as for a spent quota, is reported instead of sat out. */
export const LONGEST_RETRY_WAIT_MS = 30_000;

/** How long a service's reply asks its caller to wait, in any of the forms that the vendors' SDKs obey. */
export function retryAfterMs(headers: Headers): number | undefined {
  const written = headers.get('retry-after') ?? '';
  const forms = [
    parseFloat(headers.get('retry-after-ms') ?? ''),
    parseFloat(written) * 1000,
    Date.parse(written) - Date.now(),
  ];
  return forms.find((ms) => ms > 0);
}
