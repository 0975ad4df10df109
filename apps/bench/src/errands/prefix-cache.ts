import { createHash } from 'node:crypto';

/** Anthropic's rules. The least that it caches depends on the model, and this is the usual figure. */
const MIN_CACHED_TOKENS = 1024;
const MAX_BREAKPOINTS = 4;
const MAX_LOOKBACK_BLOCKS = 20;

export interface CountedBlock {
  content: string;
  tokens: number;
  isBreakpoint: boolean;
}

/** A prefix is written only at a breakpoint, and is found only at a later request's breakpoint or shortly before it. */
export class PrefixCache {
  readonly #written = new Set<string>();

  /** The tokens of a request that are read from the cache, and a function that writes its breakpoints. */
  read(blocks: CountedBlock[]): { cached: number; write: () => void } {
    const hash = createHash('sha256');
    let tokens = 0;
    const prefixes = blocks.map((block, index) => ({
      index,
      isBreakpoint: block.isBreakpoint,
      key: hash.update(JSON.stringify(block.content)).copy().digest('hex'),
      tokens: (tokens += block.tokens),
    }));
    const breakpoints = prefixes.filter(({ isBreakpoint }) => isBreakpoint);
    if (breakpoints.length > MAX_BREAKPOINTS) throw new Error(`A request may have ${MAX_BREAKPOINTS} breakpoints.`);
    const searched = breakpoints.flatMap(({ index }) => prefixes.slice(0, index + 1).slice(-MAX_LOOKBACK_BLOCKS));
    return {
      cached: Math.max(0, ...searched.filter(({ key }) => this.#written.has(key)).map((prefix) => prefix.tokens)),
      write: () => {
        for (const prefix of breakpoints) if (prefix.tokens >= MIN_CACHED_TOKENS) this.#written.add(prefix.key);
      },
    };
  }
}
