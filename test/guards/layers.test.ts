import { readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from 'vitest';

const sources = ['packages', 'apps'].flatMap((group) => readdirSync(group).map((name) => join(group, name, 'src')));

// The linter forbids cycles between files. Folders can still lean on each other without one.
it.each(sources)('the folders of %s import one way', (source) => {
  const folderOf = (file) => (file.includes('/') ? file.split('/')[0] : file);
  const edges = readdirSync(source, { recursive: true })
    .filter((file) => /\.tsx?$/.test(file))
    .flatMap((file) =>
      [...readFileSync(join(source, file), 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g)].map(
        ([, path]) => `${folderOf(file)} ${folderOf(join(dirname(file), path))}`,
      ),
    );
  expect(edges.length).toBeGreaterThan(0);
  expect(loopsIn(new Set(edges))).toEqual([]);
});

/** What is left once every folder that imports none of the rest has been taken away. */
function loopsIn(edges) {
  const pairs = [...edges].map((edge) => edge.split(' ')).filter(([from, to]) => from !== to);
  const left = pairs.filter(
    ([from, to]) => pairs.some(([other]) => other === to) && pairs.some(([, other]) => other === from),
  );
  const names = left.map((pair) => pair.join(' '));
  return left.length === pairs.length ? names : loopsIn(names);
}
