import { Samples, markdownTable } from '../measuring/samples.ts';

/** Samples shown as their medians. */
export class Figures extends Samples {
  addAll(row: string, column: string, values: number[]): void {
    for (const value of values) this.add(row, column, value);
  }

  table(title: string, columns: string[]): string {
    const cell = (value: number) =>
      Number.isNaN(value) ? '' : value.toLocaleString('en', { maximumSignificantDigits: 3 });
    const rows = this.rows.map((row) => [row, ...columns.map((column) => cell(this.percentile(row, column)))]);
    return markdownTable([title, ...columns], rows);
  }
}

export type Goal = [name: string, value: number, bound: 'at most' | 'at least', limit: number];

/** Leaves out the targets whose figures were not taken. */
export function targetsTable(goals: Goal[]): string {
  const rows = goals
    .filter(([, value]) => !Number.isNaN(value))
    .map(([name, value, bound, limit]) => {
      const met = bound === 'at most' ? value <= limit : value >= limit;
      return [name, `${bound} ${limit}`, `${Number(value.toPrecision(3))} (${met ? 'meets' : 'MISSES'})`];
    });
  return markdownTable(['Target', 'Limit', 'Measured'], rows);
}
