import { readFileSync, readdirSync } from 'node:fs';

const TICKS_PER_SECOND = 100;

/** Linux only. A process that has just ended is left out. */
function processes(): { pid: number; parent: number; name: string; ticks: number }[] {
  return readdirSync('/proc')
    .filter((entry) => /^\d+$/.test(entry))
    .flatMap((entry) => {
      try {
        const [, name = '', rest = ''] = /\((.*)\) (.*)/.exec(readFileSync(`/proc/${entry}/stat`, 'utf8')) ?? [];
        const field = (index: number) => Number(rest.split(' ')[index]);
        return [{ pid: Number(entry), parent: field(1), name, ticks: field(11) + field(12) }];
      } catch {
        return [];
      }
    });
}

export interface Cores {
  total: number;
  chrome: number;
  mediasoup: number;
  /** The root process alone. */
  server: number;
}

/** The cores that a process and its descendants use during `work`, apart from the viewers' browser. */
export async function coresDuring<T>(
  root: number,
  viewers: number | undefined,
  work: () => Promise<T>,
): Promise<[Cores, T]> {
  function tree() {
    const all = processes();
    const found = all.filter(({ pid }) => pid === root);
    for (const { pid } of found) found.push(...all.filter((other) => other.parent === pid && other.pid !== viewers));
    return found;
  }
  const before = new Map(tree().map(({ pid, ticks }) => [pid, ticks]));
  const start = performance.now();
  const result = await work();
  const ticksPerCore = (TICKS_PER_SECOND * (performance.now() - start)) / 1000;
  const cores = { total: 0, chrome: 0, mediasoup: 0, server: 0 };
  for (const { pid, name, ticks } of tree()) {
    const used = (ticks - (before.get(pid) ?? 0)) / ticksPerCore;
    cores.total += used;
    if (name.startsWith('chrom')) cores.chrome += used;
    if (name.startsWith('mediasoup')) cores.mediasoup += used;
    if (pid === root) cores.server += used;
  }
  return [cores, result];
}
