import type { AuthMethodData, Cookie } from '@wheelhouse/base';
import type { BaseBrowserAdapter } from '../adapters/base-adapter.ts';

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
