// The session itself is at `./session`, so that a driver can load it while Chrome starts.
export type { Cookies, CookieStore } from './browser/cookie-copy.ts';
export type { Sharing } from './browser/tabs.ts';
export type { NativeHarness, RelayedSession } from './context/browser.ts';
export { languagesOf, ownIdentity, type BrowserIdentity } from './browser/identity.ts';
export { keyNamed } from './input/keys.ts';
export { Credentials, cookieFields } from './network/site-auth.ts';
export { HostList, classifyAddress, destinationOf, parseWebAddress, type AddressClass } from './network/hosts.ts';
export { LoopbackProxy, NetworkPolicy, type Resolver } from './network/network-policy.ts';
