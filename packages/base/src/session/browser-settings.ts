// How a browser presents itself and reaches the web. Each schema accepts its own output, since options are parsed at
// more than one edge.
import { z } from 'zod';
import { hostsSchema } from '../browser/shapes.ts';

/** Text that is replaced by its one spelling, or refused if it has none. */
function spelled(canonical: (written: string) => string | undefined, expected: string): z.ZodString {
  const attempt = (written: string) => {
    try {
      return canonical(written);
    } catch {
      return undefined;
    }
  };
  return z
    .string()
    .trim()
    .overwrite((written) => attempt(written) ?? '')
    .min(1, expected);
}

const localeSchema = spelled(
  (written) => Intl.DateTimeFormat.supportedLocalesOf(written.replace(/\.utf-?8$/i, '').replaceAll('_', '-'))[0],
  'expected one language tag, such as en-GB',
);

const timeZoneSchema = spelled(
  // An abbreviation is ambiguous: Intl takes BST for Bangladesh.
  (written) =>
    /\/|^(UTC|GMT)$/i.test(written)
      ? new Intl.DateTimeFormat('en', { timeZone: written.replaceAll(' ', '_') }).resolvedOptions().timeZone
      : undefined,
  'expected an IANA name, such as Europe/Paris or UTC',
);

const positionSchema = z.strictObject({
  Latitude: z.number().min(-90).max(90),
  Longitude: z.number().min(-180).max(180),
  /** In metres. Default: 50. */
  Accuracy: z.number().min(0).optional(),
});
export type Position = z.infer<typeof positionSchema>;

export function readPosition(written: string | Position): Position | undefined {
  if (typeof written !== 'string') return written;
  const [, latitude, longitude] = /^\s*([+-]?[\d.]+)\s*[,\s]\s*([+-]?[\d.]+)\s*$/.exec(written) ?? [];
  return positionSchema.safeParse({ Latitude: Number(latitude), Longitude: Number(longitude) }).data;
}

const EXPECTED_POSITION = 'expected "48.86, 2.35", or Latitude (-90 to 90), Longitude (-180 to 180) and Accuracy';
const geolocationSchema = z.union([z.string().refine(readPosition, EXPECTED_POSITION), positionSchema], {
  error: EXPECTED_POSITION,
});

const PROXY_PORTS = { http: 80, https: 443, socks4: 1080, socks5: 1080 };

export interface ProxyServer {
  protocol: keyof typeof PROXY_PORTS;
  host: string;
  port: number;
  username: string;
  password: string;
}

/** A `%` that starts no escape stands for itself. */
const unescaped = (text: string) => new URLSearchParams(`v=${text.replace(/[+&]/g, encodeURIComponent)}`).get('v');

/** The credentials are split off first, since people leave a password's `#`, `/` and `@` unescaped. */
export function readProxyAddress(written: string): ProxyServer | undefined {
  const [, scheme = 'http', username = '', password = '', authority = ''] =
    /^(?:(\w+):\/\/)?(?:([^:]*)(?::(.*))?@)?([^@/?#\s]+)\/?$/.exec(written.trim()) ?? [];
  const protocol = scheme
    .toLowerCase()
    .replace(/^socks(5h)?$/, 'socks5')
    .replace('socks4a', 'socks4') as ProxyServer['protocol'];
  if (!Object.hasOwn(PROXY_PORTS, protocol) || !URL.canParse(`http://${authority}`)) return undefined;
  return {
    protocol,
    host: new URL(`http://${authority}`).hostname,
    port: Number(/:(\d+)$/.exec(authority)?.[1] ?? PROXY_PORTS[protocol]),
    username: unescaped(username) ?? '',
    password: unescaped(password) ?? '',
  };
}

// No message repeats what was written, which may hold a password.
const EXPECTED_PROXY = 'expected an http, https, socks5 or socks4 address, such as http://proxy.example.com:3128';
const proxyAddressSchema = z.string().max(2000).refine(readProxyAddress, EXPECTED_PROXY);
const proxyFieldsSchema = z.strictObject({
  Server: proxyAddressSchema,
  Username: z.string().max(1000).optional(),
  Password: z.string().max(1000).optional(),
  /** Hosts that are reached directly. */
  Bypass: hostsSchema,
});
const proxySchema = z.union([proxyAddressSchema, proxyFieldsSchema], {
  error: `${EXPECTED_PROXY}, or that as Server beside Username, Password and Bypass`,
});
export type ProxySetting = z.infer<typeof proxySchema>;

export const proxyFields = (proxy: ProxySetting): z.infer<typeof proxyFieldsSchema> =>
  typeof proxy === 'string' ? { Server: proxy } : proxy;

/** A session's creator chooses these, and the operator their defaults. */
export const browserSettingsSchema = z.object({
  UserAgent: z
    .string()
    .trim()
    .min(1)
    .max(2000)
    .regex(/^[^\0\r\n]*$/, 'expected one line')
    .optional(),
  Locale: localeSchema.optional(),
  TimeZone: timeZoneSchema.optional(),
  /** Given to any page that asks. Unset: pages are refused. */
  Geolocation: geolocationSchema.optional(),
  Proxy: proxySchema.optional(),
});
export type BrowserSettings = z.infer<typeof browserSettingsSchema>;
