import type { RemoteBrowserEngine } from '@wheelhouse/server';
import type { Site } from './site.ts';

/** What every suite is given. */
export interface Bench {
  /** Its sessions may reach loopback. */
  engine: RemoteBrowserEngine;
  site: Site;
  /** The path of the one Chrome that Wheelhouse and its peers use. */
  chrome: string;
  rounds: number;
  /** Whether `--only` lets this contender run. */
  includes: (contender: string) => boolean;
}

/** The default export of each file in `suites/`. It resolves to Markdown. */
export type Suite = (bench: Bench) => Promise<string>;
