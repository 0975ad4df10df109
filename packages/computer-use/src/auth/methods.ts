import type { AuthMethodData, Cookie } from '@wheelhouse/base';
import type { BaseBrowserAdapter } from '../adapters/base-adapter.ts';

export type AuthCallback = (adapter: BaseBrowserAdapter) => Promise<void> | void;
type Options<Method> = Partial<Omit<Method, 'Type'>>;

export class BasicAuthMethod {
  readonly Type = 'Basic';
  Username = '';
  Password = '';
  /** Sends no header. The controller types `{{credentials.username}}` and `{{credentials.password}}` instead. */
  FormLogin = false;

  constructor(options?: Options<BasicAuthMethod>) {
    Object.assign(this, options);
  }
}

export class BearerTokenAuthMethod {
  readonly Type = 'Bearer';
  Token = '';

  constructor(options?: Options<BearerTokenAuthMethod>) {
    Object.assign(this, options);
  }
}

export class APIKeyHeaderAuthMethod {
  readonly Type = 'APIKeyHeader';
  HeaderName = 'X-API-Key';
  HeaderValue = '';

  constructor(options?: Options<APIKeyHeaderAuthMethod>) {
    Object.assign(this, options);
  }
}

export class OAuthClientCredentialsAuthMethod {
  readonly Type = 'OAuthClientCredentials';
  ClientId = '';
  ClientSecret = '';
  TokenEndpoint = '';
  Scopes: string[] = [];

  constructor(options?: Options<OAuthClientCredentialsAuthMethod>) {
    Object.assign(this, options);
  }
}

export class CookieInjectionAuthMethod {
  readonly Type = 'CookieInjection';
  Cookies: Cookie[] = [];

  constructor(options?: Options<CookieInjectionAuthMethod>) {
    Object.assign(this, options);
  }
}

export class LocalStorageInjectionAuthMethod {
  readonly Type = 'LocalStorageInjection';
  Items: Record<string, string> = {};

  constructor(options?: Options<LocalStorageInjectionAuthMethod>) {
    Object.assign(this, options);
  }
}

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
