import { messageOf } from '@wheelhouse/base';
import { NetworkPolicy, parseWebAddress } from '@wheelhouse/cdp';

export interface NavigationDecision {
  Allowed: boolean;
  Reason?: string;
}

/** Blocked domains outrank allowed ones, and an empty allowed list allows the rest. Only the web can be opened. */
export class NavigationGuard {
  readonly #policy: NetworkPolicy;

  constructor(AllowedDomains: string[] = [], BlockedDomains: string[] = []) {
    // Private addresses are judged after DNS, which only our own browser's proxy can do.
    this.#policy = new NetworkPolicy({ AllowedDomains, BlockedDomains, AllowPrivate: true });
  }

  CheckNavigation(url: string): NavigationDecision {
    try {
      const refusal = this.#policy.refusePage(parseWebAddress(url));
      return refusal ? { Allowed: false, Reason: `The page is blocked. ${refusal}` } : { Allowed: true };
    } catch (error) {
      return { Allowed: false, Reason: messageOf(error) };
    }
  }
}
