import { readFile } from 'node:fs/promises';
import { WheelhouseError, messageOf } from '@wheelhouse/base';
import { parseTrace, type ComputerUseTrace } from '@wheelhouse/computer-use';

export async function readTrace(path: string): Promise<ComputerUseTrace> {
  let data: unknown;
  try {
    data = JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path)));
  } catch (error) {
    const remedy = 'Give a file that `wheelhouse run --save-trace` wrote.';
    throw new WheelhouseError('bad-input', `Cannot read ${path} as UTF-8 JSON: ${messageOf(error)}. ${remedy}`);
  }
  return parseTrace(data);
}
