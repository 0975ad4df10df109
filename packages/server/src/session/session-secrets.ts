import {
  Matcher,
  Secrets,
  domainsOfStartUrl,
  inWordsOf,
  type Fingerprint,
  type SessionOptions,
} from '@wheelhouse/base';
import type { Arbiter } from '../arbiter/arbiter.ts';
import type { Confirmations } from '../arbiter/confirmations.ts';
import type { AuditWriter } from './audit-log.ts';
import type { EventLog } from './event-log.ts';
import { holdsSecret, type LoggedEvent, type OpenWords } from './privacy.ts';

type Supply = Pick<SessionOptions, 'Context' | 'ContextDomains' | 'StartUrl'>;

interface Owner {
  events: EventLog;
  confirmations: Confirmations;
  arbiter: Arbiter;
  /** What people and models have written that is still in the state. */
  openWords: OpenWords;
}

/** A session's secrets: where each may be typed, who is asked about another host, and what a new one changes in the past. */
export class SessionSecrets extends Secrets {
  /** Where a value that names no hosts of its own may be typed. */
  readonly #domains: string[];

  constructor(
    private readonly session: Owner,
    { Context = {}, ContextDomains, StartUrl, Auth }: SessionOptions,
  ) {
    super();
    this.#domains = [...(ContextDomains ?? domainsOfStartUrl(StartUrl))];
    this.Add(Context, this.#domains);
    this.AddAuth(Auth?.Bindings ?? []);
    this.OnRefused = (host, label) => void this.#offerHost(host, label);
  }

  /** Binds these values, and no others, to the hosts that came with them. */
  addContext({ Context, ContextDomains, StartUrl }: Supply): void {
    if (!Context) return;
    this.Add(Context, ContextDomains ?? (StartUrl ? domainsOfStartUrl(StartUrl) : this.#domains));
    this.session.events.publish({ Type: 'context', Labels: this.Labels });
  }

  /** Lets every value, and any later one, be typed on these hosts too. */
  allowOn(domains: readonly string[]): void {
    this.#domains.push(...domains);
    this.Allow(domains);
  }

  /** Masks each new secret in earlier events too: a password may stand in a goal before anyone knows that it is one. */
  redactHistory(audit: AuditWriter | undefined, onError: (error: unknown) => void): void {
    const added: Fingerprint[] = [];
    const redact = async () => {
      const { events } = this.session;
      const matcher = new Matcher(added.splice(0));
      const replace = (earlier: LoggedEvent[]) => {
        const Events = earlier.filter((event) => holdsSecret(event, matcher));
        if (Events.length > 0) events.publish({ Type: 'redacted', Events, open: this.session.openWords });
      };
      const older = events.older();
      replace(events.kept);
      audit?.redact(matcher);
      for await (const part of older) replace(part);
    };
    this.Subscribe((secret) => {
      if (secret && inWordsOf(0)(secret) && added.push(secret) === 1) Promise.resolve().then(redact).catch(onError);
    });
  }

  async #offerHost(Host: string, label: string): Promise<void> {
    const { confirmations, arbiter } = this.session;
    const Reason = `Let the agent use {{${label}}} on ${Host}?`;
    if (confirmations.open.some((open) => open.Reason === Reason)) return;
    const { answer } = await confirmations.ask({ Reason, Host }, arbiter.lifetime);
    if (answer.Approved) this.Allow([Host], label);
  }
}
