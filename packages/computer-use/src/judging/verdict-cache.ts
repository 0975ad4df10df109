import { LRUCache } from 'lru-cache';
import type { JudgeVerdict } from './judges.ts';

/** Verdicts that several runs share, so that a state which has been judged is not paid for again. */
export class JudgeVerdictCache {
  readonly #verdicts: LRUCache<string, JudgeVerdict>;

  constructor({ MaxEntries = 1000, TtlMs = 3_600_000 } = {}) {
    this.#verdicts = new LRUCache({ max: MaxEntries, ttl: TtlMs });
  }

  get Size(): number {
    return this.#verdicts.size;
  }

  Get(key: string): JudgeVerdict | undefined {
    return structuredClone(this.#verdicts.get(key));
  }

  Set(key: string, verdict: JudgeVerdict): void {
    this.#verdicts.set(key, structuredClone(verdict));
  }
}
