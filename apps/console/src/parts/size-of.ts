const UNITS = ['byte', 'kilobyte', 'megabyte', 'gigabyte'];

export function sizeOf(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), UNITS.length - 1);
  const unitDisplay = power === 0 ? 'long' : 'short';
  const format = { style: 'unit', unit: UNITS[power], unitDisplay, maximumSignificantDigits: 3 } as const;
  return (bytes / 1000 ** power).toLocaleString(undefined, format);
}
