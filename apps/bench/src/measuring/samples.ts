/** Measurements by row and column. */
export class Samples {
  readonly #rows = new Map<string, Map<string, number[]>>();

  add(row: string, column: string, value: number): void {
    const columns = this.#rows.get(row) ?? new Map<string, number[]>();
    this.#rows.set(row, columns.set(column, [...(columns.get(column) ?? []), value]));
  }

  async time<T>(row: string, column: string, work: () => Promise<T>): Promise<T> {
    const start = performance.now();
    const result = await work();
    this.add(row, column, performance.now() - start);
    return result;
  }

  get rows(): string[] {
    return [...this.#rows.keys()];
  }

  percentile(row: string, column: string, share = 0.5): number {
    const sorted =
      this.#rows
        .get(row)
        ?.get(column)
        ?.toSorted((a, b) => a - b) ?? [];
    return sorted[Math.ceil(sorted.length * share) - 1] ?? NaN;
  }

  /** A time as its p50 and p95, a count as its largest. */
  cell(row: string, column: string): string {
    if (Number.isNaN(this.percentile(row, column))) return '';
    if (row.endsWith('tokens')) return format(this.percentile(row, column, 1));
    return `${format(this.percentile(row, column))} / ${format(this.percentile(row, column, 0.95))}`;
  }

  /** Every row's medians. */
  table(title: string, columns: string[]): string {
    const cell = (value: number) =>
      Number.isNaN(value) ? '' : value.toLocaleString('en', { maximumSignificantDigits: 3 });
    const rows = this.rows.map((row) => [row, ...columns.map((column) => cell(this.percentile(row, column)))]);
    return markdownTable([title, ...columns], rows);
  }
}

export const format = (value: number): string =>
  value.toLocaleString('en', { maximumFractionDigits: Math.abs(value) < 20 ? 1 : 0 });

export const verdict = (value: number, limit: number, unit = ''): string =>
  `${unit === 'x' ? value.toFixed(2) : format(value)}${unit} (${value <= limit ? 'meets' : 'MISSES'} ${limit.toLocaleString('en')}${unit})`;

export function markdownTable(heading: string[], rows: string[][]): string {
  return [heading, heading.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

/** A wrong reply ends the run: its time would mean nothing. */
export function mustShow(reply: string, effect: string): string {
  if (reply.includes(effect)) return reply;
  throw new Error(`Expected ${JSON.stringify(effect)} in this reply:\n${reply.slice(0, 1500)}`);
}

type Target = [name: string, value: number, bound: 'at most' | 'at least', limit: number];

/** Leaves out the targets whose figures were not taken. */
export function targetsTable(targets: Target[]): string {
  const rows = targets
    .filter(([, value]) => !Number.isNaN(value))
    .map(([name, value, bound, limit]) => {
      const met = bound === 'at most' ? value <= limit : value >= limit;
      return [name, `${bound} ${limit}`, `${Number(value.toPrecision(3))} (${met ? 'meets' : 'MISSES'})`];
    });
  return markdownTable(['Target', 'Limit', 'Measured'], rows);
}
