// What the server needs to know of the scripts. They themselves are built into assets.
export * from './protocol.ts';

export type { PageApi } from './isolated-world/start.ts';
export type { ViewerApi } from './pdf/start.ts';
export type { ClickOutcome } from './targeting/aim.ts';

export { isProgramAddress } from './notices/addresses.ts';
export { checksummedIn, kindAskedBy } from './semantics/sensitive-text.ts';
