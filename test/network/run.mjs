// Makes a server host and a viewer host, and runs this folder's tests on the first. It needs Linux, root and iproute2.
import { spawnSync } from 'node:child_process';
import { build } from 'rolldown';

if (process.getuid?.() !== 0) throw new Error('These tests make network namespaces. Run them as root, on Linux.');
// Node 20 cannot run TypeScript.
const { output } = await build({ input: 'apps/bench/src/video/test-hosts.ts', platform: 'node', write: false });
const { TestHosts } = await import(`data:text/javascript,${encodeURIComponent(output[0].code)}`);

const hosts = new TestHosts(process.pid);
// Ctrl+C ends the tests, and the hosts are still removed.
process.on('SIGINT', () => undefined);
try {
  hosts.create();
  const vitest = ['node_modules/vitest/vitest.mjs', 'run', '--config', 'test/network/vitest.config.mjs'];
  const [command, ...args] = [...hosts.onServer, process.execPath, ...vitest, ...process.argv.slice(2)];
  const env = { ...process.env, TEST_HOSTS_ID: String(process.pid) };
  process.exitCode = spawnSync(command, args, { env, stdio: 'inherit' }).status ?? 1;
} finally {
  hosts.remove();
}
