import {
  WheelhouseError,
  messageOf,
  type AuthBinding,
  type AuthMethodData,
  type Cookie,
  type Redactor,
} from '@wheelhouse/base';
import { z } from 'zod';
import { HostList, canonicalHost, classifyLiteral, portOf } from './hosts.ts';

const TOKEN_DEADLINE_MS = 15_000;
/** A token is renewed when this share of its life has passed. */
const RENEW_AT = 0.9;

const tokenSchema = z.object({
  access_token: z.string().regex(/^[\x21-\x7e]+$/),
  expires_in: z.coerce.number().positive().catch(3600),
});

type OAuth = Extract<AuthMethodData, { Type: 'OAuthClientCredentials' }>;

const basic = (username: string, password: string) =>
  `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;

/** Says which of a session's `Auth` bindings an address gets, and makes its headers. */
export class Credentials {
  readonly #rules: { method: AuthMethodData; scheme: string | undefined; hosts: HostList }[];
  readonly #tokens = new Map<OAuth, { token: Promise<string>; renewAt: number }>();

  constructor(
    bindings: readonly AuthBinding[],
    private readonly redactor: Redactor,
  ) {
    this.#rules = bindings.flatMap(({ Domains, Method }) =>
      Domains.map((domain) => ({
        method: Method,
        scheme: /^https?:(?=\/\/)/.exec(domain.trim().toLowerCase())?.[0],
        hosts: new HostList([domain], 'Auth'),
      })),
    );
  }

  /** Whether any binding changes requests. `FormLogin` only gives the agent labels to type. */
  get changesRequests(): boolean {
    return this.#rules.some(({ method }) => method.Type !== 'Basic' || !method.FormLogin);
  }

  /** Whether any binding names this host, whatever the scheme. */
  covers(address: string | URL): boolean {
    return this.#rulesFor(new URL(address)).length > 0;
  }

  /** Nothing goes unencrypted to a public name, unless its binding is written with `http://`. */
  methodFor(address: string | URL): AuthMethodData | undefined {
    const url = new URL(address);
    const isSafe =
      url.protocol === 'https:' || classifyLiteral(url.hostname) !== undefined || !url.hostname.includes('.');
    return this.#rulesFor(url).find(({ scheme }) => (scheme === 'https:' ? url.protocol === scheme : scheme || isSafe))
      ?.method;
  }

  /** Throws if a token cannot be had. */
  async headersFor(address: string | URL): Promise<Record<string, string>> {
    const method = this.methodFor(address);
    switch (method?.Type) {
      case 'Basic':
        return method.FormLogin ? {} : { Authorization: basic(method.Username, method.Password) };
      case 'Bearer':
        return { Authorization: `Bearer ${method.Token.replace(/^bearer +/i, '')}` };
      case 'APIKeyHeader':
        return { [method.HeaderName]: method.HeaderValue };
      case 'Headers':
        return method.Headers;
      case 'OAuthClientCredentials':
        return { Authorization: `Bearer ${await this.#tokenOf(method)}` };
      default:
        return {};
    }
  }

  #rulesFor(url: URL) {
    if (!/^https?:$/.test(url.protocol)) return [];
    return this.#rules.filter(({ hosts }) => hosts.has(canonicalHost(url.hostname), portOf(url)));
  }

  #tokenOf(method: OAuth): Promise<string> {
    const kept = this.#tokens.get(method);
    if (kept && Date.now() < kept.renewAt) return kept.token;
    const token = requestToken(method).then(
      ({ access_token, expires_in }) => {
        this.redactor.Protect('auth', access_token);
        this.#tokens.set(method, { token, renewAt: Date.now() + expires_in * 1000 * RENEW_AT });
        return access_token;
      },
      (cause: unknown) => {
        this.#tokens.delete(method);
        const message = `No OAuth token came from ${new URL(method.TokenEndpoint).host}: ${messageOf(cause)}. Check TokenEndpoint, ClientId and ClientSecret.`;
        throw new WheelhouseError('unauthenticated', message, { cause });
      },
    );
    this.#tokens.set(method, { token, renewAt: Infinity });
    return token;
  }
}

async function requestToken(method: OAuth): Promise<z.infer<typeof tokenSchema>> {
  const { TokenEndpoint, ClientId, ClientSecret, Scopes = [] } = method;
  const grant = { grant_type: 'client_credentials', ...(Scopes.length > 0 && { scope: Scopes.join(' ') }) };
  const post = (fields: Record<string, string>, headers?: Record<string, string>) =>
    fetch(TokenEndpoint, {
      method: 'POST',
      headers: { accept: 'application/json', ...headers },
      body: new URLSearchParams({ ...grant, ...fields }),
      redirect: 'error',
      signal: AbortSignal.timeout(TOKEN_DEADLINE_MS),
    });
  let response = await post({ client_id: ClientId, client_secret: ClientSecret });
  // RFC 6749 lets a server take the client's secret in a header only, and forbids sending it both ways at once.
  if (response.status === 400 || response.status === 401) {
    await response.body?.cancel();
    response = await post({}, { authorization: basic(encodeURIComponent(ClientId), encodeURIComponent(ClientSecret)) });
  }
  const token = tokenSchema.safeParse(await response.json().catch(() => undefined));
  if (response.ok && token.success) return token.data;
  throw new Error(response.ok ? 'its reply has no access_token' : `it answered with HTTP ${response.status}`);
}

/** A cookie as CDP and Playwright both name its fields, without its domain. */
export function cookieFields({ Name, Value, Path = '/', Secure, HttpOnly, SameSite, Expires }: Cookie) {
  return {
    name: Name,
    value: Value,
    path: Path,
    secure: Secure,
    httpOnly: HttpOnly,
    sameSite: SameSite,
    expires: Expires,
  };
}
