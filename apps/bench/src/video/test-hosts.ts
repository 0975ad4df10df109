import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { Defer } from '@wheelhouse/base';
import type { TurnOptions } from '@wheelhouse/media';

const [SERVER, VIEWER] = ['198.18.0.1', '198.18.0.2'];

/**
 * A server host and a viewer host, joined by one link and to nothing else: two network namespaces that are made here.
 * It needs Linux, root, iproute2 and nftables.
 */
export class TestHosts {
  readonly serverAddress = SERVER;
  readonly onServer: string[];
  readonly onViewer: string[];
  readonly #names: [string, string];

  constructor(id: number) {
    this.#names = [`wheelhouse-${id}-server`, `wheelhouse-${id}-viewer`];
    const ip = execFileSync('which', ['ip'], { encoding: 'utf8' }).trim();
    this.onServer = [ip, 'netns', 'exec', this.#names[0]];
    this.onViewer = [ip, 'netns', 'exec', this.#names[1]];
  }

  create(): void {
    const [server, viewer] = this.#names;
    for (const name of this.#names) run([], `ip netns add ${name}`);
    run([], `ip link add wire netns ${server} type veth peer name wire netns ${viewer}`);
    for (const [host, own, other] of [
      [this.onServer, SERVER, VIEWER],
      [this.onViewer, VIEWER, SERVER],
    ] as const) {
      run(host, `ip address add ${own}/30 dev wire`);
      run(host, 'ip link set lo up');
      // Packets of the link's own size, so that shaping and loss act on each.
      run(host, 'ip link set wire up gso_max_segs 1');
      // Chrome offers WebRTC only the interface that has the default route.
      run(host, `ip route add default via ${other}`);
    }
  }

  /** Limits what reaches the viewer, with a buffer of 200 ms, and drops a share of the packets each way. */
  shape(kbps: number, lossPercent = 0): void {
    run(this.onServer, `tc qdisc replace dev wire root tbf rate ${kbps}kbit burst 4kb latency 200ms`);
    for (const host of [this.onServer, this.onViewer]) {
      const drop = lossPercent > 0 ? `iifname wire numgen random mod 100 < ${lossPercent} drop;` : '';
      const rules = `add table ip loss\ndelete table ip loss\ntable ip loss { chain in { type filter hook input priority 0; ${drop} }; }\n`;
      run(host, 'nft -f -', rules);
    }
  }

  /** From now on the viewer cannot reach this port of the server, as behind a strict firewall. */
  block(port: number, protocol: 'udp' | 'tcp'): void {
    const drop = `iifname wire ${protocol} dport ${port} drop;`;
    run(this.onServer, 'nft -f -', `table ip wall { chain in { type filter hook input priority 0; ${drop} }; }\n`);
  }

  remove(): void {
    const present = run([], 'ip netns list');
    for (const name of this.#names) if (present.includes(name)) run([], `ip netns delete ${name}`);
  }
}

function run(host: readonly string[], command: string, input?: string): string {
  const [program = '', ...args] = [...host, ...command.split(' ')];
  return execFileSync(program, args, { encoding: 'utf8', input });
}

/** Runs coturn on a test host's own address. */
export function startRelay(defer: Defer, address: string): TurnOptions {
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
  defer(() => relay.kill('SIGKILL') && exited);
  return { urls: [`turn:${address}:3478`], secret };
}
