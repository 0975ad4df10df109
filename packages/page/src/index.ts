// What the server needs to know of the scripts. They themselves are built into assets.
export * from './protocol.ts';
export type { HolderApi } from './holder-world/start.ts';
export type { PageApi } from './isolated-world/page-api.ts';
export type { ClickOutcome } from './targeting/aim.ts';
