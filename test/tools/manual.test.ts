import { readFileSync } from 'node:fs';
import { describeTool, tools } from '@wheelhouse/base';
import { expect, it } from 'vitest';

it('has every tool and argument in the manual, and no others', () => {
  const manual = readFileSync(new URL('../../docs/tools.md', import.meta.url), 'utf8');
  const documented = [...manual.matchAll(/^\| `(browser_\w+)` +\|([^|]*)\|[^|]+\|$/gm)].map(([, name, cell]) => [
    name,
    cell.match(/\w+\??/g) ?? [],
  ]);
  const declared = Object.keys(tools).map((name) => {
    const { properties, required = [] } = describeTool(name).ParametersSchema;
    return [name, Object.keys(properties).map((argument) => (required.includes(argument) ? argument : `${argument}?`))];
  });
  expect(documented).toEqual(declared);
});
