import { z } from 'zod';

const text = z.string().max(100_000);
const name = z.string().trim().min(1).max(1000);
const headerName = name.regex(/^[\w!#$%&'*+.^`|~-]+$/, 'expected a header name, such as X-API-Key');
const headerValue = text.trim().regex(/^[\t\x20-\x7e\x80-\xff]*$/, 'expected one line of Latin-1 text');

const cookieSchema = z.strictObject({
  Name: name,
  Value: text,
  /** Default: the host that is being opened. */
  Domain: name.optional(),
  Path: name.optional(),
  Secure: z.boolean().optional(),
  HttpOnly: z.boolean().optional(),
  SameSite: z.enum(['Strict', 'Lax', 'None']).optional(),
  /** In seconds since the epoch. */
  Expires: z.number().optional(),
});
export type Cookie = z.infer<typeof cookieSchema>;

export const authMethodSchema = z.discriminatedUnion('Type', [
  /** With `FormLogin` no header is sent: the agent is given labels to type. */
  z.strictObject({ Type: z.literal('Basic'), Username: text, Password: text, FormLogin: z.boolean().optional() }),
  z.strictObject({ Type: z.literal('Bearer'), Token: headerValue.min(1) }),
  z.strictObject({ Type: z.literal('APIKeyHeader'), HeaderName: headerName, HeaderValue: headerValue }),
  z.strictObject({ Type: z.literal('Headers'), Headers: z.record(headerName, headerValue) }),
  z.strictObject({
    Type: z.literal('OAuthClientCredentials'),
    ClientId: name,
    ClientSecret: text,
    TokenEndpoint: z.url({ protocol: /^https?$/ }),
    Scopes: z.array(name).max(100).optional(),
  }),
  z.strictObject({ Type: z.literal('CookieInjection'), Cookies: z.array(cookieSchema).max(1000) }),
  z.strictObject({ Type: z.literal('LocalStorageInjection'), Items: z.record(z.string(), text) }),
]);
export type AuthMethodData = z.infer<typeof authMethodSchema>;

const bindingSchema = z.strictObject({ Domains: z.array(name).min(1).max(1000), Method: authMethodSchema });
export type AuthBinding = z.infer<typeof bindingSchema>;

/** For each host, the first binding that covers it applies. */
export const authSchema = z.strictObject({ Bindings: z.array(bindingSchema).max(1000) });
