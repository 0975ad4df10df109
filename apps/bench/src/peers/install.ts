import { execFileSync } from 'node:child_process';
import { chmodSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import envPaths from 'env-paths';

export const PEER_PACKAGES = ['@playwright/mcp@0.0.88', 'chrome-devtools-mcp@1.17.0', 'agent-browser@0.41.2'];

const folder = join(envPaths('wheelhouse', { suffix: '' }).cache, 'bench', PEER_PACKAGES.join('_').replace(/\W/g, '-'));

export const peerCommand = (name: string): string => join(folder, 'node_modules/.bin', name);
export const agentBrowserBinary = join(
  folder,
  `node_modules/agent-browser/bin/agent-browser-${process.platform}-${process.arch}`,
);

/** Peers go in the cache, never in the project, and none of their install scripts is run. */
export function installPeers(): void {
  if (!existsSync(agentBrowserBinary)) {
    mkdirSync(folder, { recursive: true });
    execFileSync('npm', ['install', '--prefix', folder, '--ignore-scripts', ...PEER_PACKAGES], {
      stdio: ['ignore', 2, 2],
    });
  }
  chmodSync(agentBrowserBinary, 0o755);
}
