/** A table's row on one line, as a page's text has it. An empty cell keeps its place, unless only such follow. */
export function rowOf(cells: string[]): string {
  const texts = cells.map((text) => text.replace(/\s+/g, ' ').trim());
  return texts.slice(0, texts.findLastIndex(Boolean) + 1).join(' | ');
}
