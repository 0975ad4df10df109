import {
  authSchema,
  domainsOfStartUrl,
  messageOf,
  parseInput,
  type AuthBinding,
  type AuthMethodData,
  type Cookie,
  type Secrets,
} from '@wheelhouse/base';
import { Credentials, destinationOf } from '@wheelhouse/cdp';
import type { BaseBrowserAdapter } from '../adapters/base-adapter.ts';
import { CdpBrowserAdapter } from '../adapters/session-adapter.ts';
import { RunError } from '../errors.ts';

export type AuthCallback = (adapter: BaseBrowserAdapter) => Promise<void> | void;
/** The base of a class whose constructor takes any of its fields. */
function authMethod<const Type extends string, Fields extends object>(Type: Type, defaults: Fields) {
  return class {
    constructor(options?: Partial<Fields>) {
      Object.assign(this, { Type }, structuredClone(defaults), options);
    }
  } as new (options?: Partial<Fields>) => { readonly Type: Type } & Fields;
}

/** With `FormLogin` no header is sent: the controller types `{{credentials.username}}` and `{{credentials.password}}`. */
export class BasicAuthMethod extends authMethod('Basic', { Username: '', Password: '', FormLogin: false }) {}

export class BearerTokenAuthMethod extends authMethod('Bearer', { Token: '' }) {}

export class APIKeyHeaderAuthMethod extends authMethod('APIKeyHeader', { HeaderName: 'X-API-Key', HeaderValue: '' }) {}

export class OAuthClientCredentialsAuthMethod extends authMethod('OAuthClientCredentials', {
  ClientId: '',
  ClientSecret: '',
  TokenEndpoint: '',
  Scopes: [] as string[],
}) {}

export class CookieInjectionAuthMethod extends authMethod('CookieInjection', { Cookies: [] as Cookie[] }) {}

export class LocalStorageInjectionAuthMethod extends authMethod('LocalStorageInjection', {
  Items: {} as Record<string, string>,
}) {}

export class CustomCallbackAuthMethod {
  readonly Type = 'CustomCallback';
  Callback: AuthCallback;

  constructor(options: { Callback: AuthCallback }) {
    this.Callback = options.Callback;
  }
}

export type AuthMethod = AuthMethodData | CustomCallbackAuthMethod;

export class DomainAuthBinding {
  constructor(
    public Domains: string[],
    public Method: AuthMethod,
  ) {}
}

export class ComputerUseAuthConfig {
  /** For each host, the first binding that covers it applies. */
  Bindings: DomainAuthBinding[] = [];
  /** Runs once, before the start address is opened. */
  GlobalCallback?: AuthCallback;
}

/** The bindings as data. A callback becomes an empty binding, so that no later binding applies to its domains. */
export function bindingsOf(config: ComputerUseAuthConfig | undefined): AuthBinding[] {
  const Bindings = (config?.Bindings ?? []).map(({ Domains, Method }) => ({
    Domains,
    Method: Method.Type === 'CustomCallback' ? { Type: 'Headers', Headers: {} } : Method,
  }));
  try {
    return parseInput(authSchema, { Bindings }, 'Auth').Bindings;
  } catch (error) {
    throw RunError.from(error, 'AuthenticationError');
  }
}

/** Runs the auth callbacks, and applies the other methods for a browser that does not do so itself. */
export class AuthHandler {
  readonly #appliedDomains = new Set<string>();
  readonly #credentials: Credentials | undefined;
  #headersSet = '';

  constructor(
    private readonly config: ComputerUseAuthConfig | undefined,
    private readonly adapter: BaseBrowserAdapter,
    secrets: Secrets,
  ) {
    if (adapter instanceof CdpBrowserAdapter) return;
    const bindings = bindingsOf(config);
    secrets.AddAuth(bindings);
    this.#credentials = new Credentials(bindings, secrets);
  }

  async ApplyGlobalCallback(startUrl: string | undefined): Promise<void> {
    try {
      await this.#run(this.config?.GlobalCallback, domainsOfStartUrl(startUrl));
    } catch (error) {
      throw new RunError('AuthenticationError', messageOf(error), { cause: error });
    }
  }

  /** Call it before the browser goes to an address, or on finding it there. Says whether anything new was applied. */
  async ApplyForUrl(url: URL): Promise<boolean> {
    try {
      const gainedHeaders = await this.#setHeaders(url);
      if (this.#appliedDomains.has(url.host)) return gainedHeaders;
      this.#appliedDomains.add(url.host);
      return (await this.#applyOnce(url)) || gainedHeaders;
    } catch (error) {
      throw new RunError('AuthenticationError', `Signing in to ${url.host} failed. ${messageOf(error)}`, {
        cause: error,
      });
    }
  }

  async ClearHeaders(): Promise<void> {
    if (this.#headersSet) await this.adapter.SetExtraHeaders({});
    this.#headersSet = '';
  }

  async #setHeaders(url: URL): Promise<boolean> {
    const headers = (await this.#credentials?.headersFor(url)) ?? {};
    const wanted = Object.keys(headers).length > 0 ? JSON.stringify([url.origin, headers]) : '';
    if (wanted === this.#headersSet) return false;
    await this.adapter.SetExtraHeaders(headers, url.origin);
    this.#headersSet = wanted;
    return wanted !== '';
  }

  async #applyOnce(url: URL): Promise<boolean> {
    const destination = destinationOf(url.href);
    const binding = this.config?.Bindings.find(({ Domains }) => destination.isAmong(Domains));
    const method = this.#credentials?.methodFor(url);
    if (binding?.Method.Type === 'CustomCallback') await this.#run(binding.Method.Callback, binding.Domains);
    else if (method?.Type === 'LocalStorageInjection') await this.adapter.SetLocalStorage(url.host, method.Items);
    else if (method?.Type === 'CookieInjection')
      await this.adapter.SetCookies(method.Cookies.map((cookie) => ({ Domain: url.hostname, ...cookie })));
    else return false;
    return true;
  }

  async #run(callback: AuthCallback | undefined, domains: string[]): Promise<void> {
    if (this.adapter instanceof CdpBrowserAdapter) this.adapter.HeaderDomains = domains;
    await callback?.(this.adapter);
  }
}
