import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { TurnOptions } from '@wheelhouse/media';

/** Runs coturn on a test host's own address for as long as `work` takes. */
export async function withRelay(address: string, work: (turn: TurnOptions) => Promise<void>): Promise<void> {
  const secret = randomUUID();
  const settings = {
    'listening-ip': address,
    'relay-ip': address,
    'static-auth-secret': secret,
    realm: 'bench',
    'log-file': 'stdout',
    pidfile: '',
  };
  const switches = ['-n', '--use-auth-secret', '--no-tls', '--no-dtls', '--no-cli'];
  const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
  const relay = spawn('turnserver', [...switches, ...flags], { stdio: 'ignore' });
  const exited = once(relay, 'exit');
  try {
    await work({ urls: [`turn:${address}:3478`], secret });
  } finally {
    relay.kill('SIGKILL');
    await exited;
  }
}
