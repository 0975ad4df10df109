import { z } from 'zod';
import { WheelhouseError } from '../errors.ts';
import { LOST_DIGITS, keepsDigits } from '../schemas.ts';
import type { AuthBinding } from './auth.ts';
import { Redactor, isGiven } from './redactor.ts';

export const MAX_CONTEXT_VALUES = 1000;
export const MAX_CONTEXT_CHARACTERS = 10_000;
/** A cookie or stored item that is shorter is a preference, such as "dark". */
const MIN_TOKEN_LENGTH = 12;
const LABEL = /\{\{\s*([^{}]{1,200}?)\s*\}\}/g;

export const contextSchema = z.record(z.string(), z.json());
export type SecretContext = z.infer<typeof contextSchema>;

/** Where a value is about to be put. */
export interface SecretDestination {
  host: string;
  isAmong(domains: readonly string[]): boolean;
  encode?: (value: string) => string;
}

const comparable = (label: string) => label.toLowerCase().replace(/\[(\d+)\]/g, '.$1');
const rootOf = (label: string) => comparable(label).split('.', 1)[0];

function* valuesOf(data: unknown, path = ''): Generator<[label: string, value: string]> {
  if (!keepsDigits(data)) throw new WheelhouseError('bad-input', `Invalid Context. ${path}: ${LOST_DIGITS}.`);
  if (typeof data === 'string' || typeof data === 'number' || typeof data === 'boolean') yield [path, String(data)];
  else if (Array.isArray(data)) for (const [index, item] of data.entries()) yield* valuesOf(item, `${path}[${index}]`);
  else for (const [key, item] of Object.entries(data ?? {})) yield* valuesOf(item, path ? `${path}.${key}` : key);
}

/** Where the `Context` that came with a start address may be typed: its host, and for https its port too. */
export function domainsOfStartUrl(url: string | undefined): string[] {
  const start = url && URL.parse(/^[a-z][a-z\d+.-]*:\/\//i.test(url) ? url : `http://${url}`);
  if (!start || !start.hostname) return [];
  return [start.protocol === 'https:' && !start.port ? `${start.hostname}:443` : start.host];
}

interface Entry {
  label: string;
  value: string;
  domains: string[];
}

/** The values that a model types by label and never sees. Each is bound to the hosts that its supplier chose. */
export class Secrets extends Redactor {
  /** Hears of a label that was refused on a host, which a person may want to approve. */
  OnRefused: ((host: string, label: string) => void) | undefined;
  readonly #entries = new Map<string, Entry>();
  /** What the agent itself typed into sensitive fields. It is shown only their labels, so it may type those. */
  readonly #retypable = new Map<string, Entry>();

  /** As the model writes them: `{{creds.password}}`. */
  get Labels(): string[] {
    return [...this.#entries.values()].map(({ label }) => `{{${label}}}`);
  }

  /** A value that replaces another under the same label leaves the old one protected. */
  Add(context: SecretContext, domains: readonly string[]): void {
    const values = [...valuesOf(context)];
    const labels = new Set([...this.#entries.keys(), ...values.map(([label]) => comparable(label))]);
    if (labels.size > MAX_CONTEXT_VALUES || values.some(([, value]) => value.length > MAX_CONTEXT_CHARACTERS)) {
      const limits = `${MAX_CONTEXT_VALUES} values of ${MAX_CONTEXT_CHARACTERS} characters`;
      throw new WheelhouseError('too-large', `Context holds at most ${limits}. Give only what must stay secret.`);
    }
    for (const [label, value] of values) {
      const isNew = this.#entries.get(comparable(label))?.value !== value;
      this.#entries.set(comparable(label), { label, value, domains: [...domains] });
      if (isNew && !/^(true|false)$/.test(value)) this.Protect(label, value);
    }
  }

  /** Protects what the bindings hold, and gives `FormLogin` credentials their labels. */
  AddAuth(bindings: readonly AuthBinding[]): void {
    for (const { Domains, Method } of bindings) {
      if (Method.Type === 'Basic' && Method.FormLogin) {
        let root = 'credentials';
        for (let count = 2; this.#entries.has(`${root}.password`); count++) root = `credentials${count}`;
        this.Add({ [root]: { username: Method.Username, password: Method.Password } }, Domains);
      } else for (const value of sensitivePartsOf(Method)) this.Protect('auth', value);
    }
  }

  /** Lets one label, or all of them, be typed on more hosts. */
  Allow(domains: readonly string[], label?: string): void {
    for (const entry of [...this.#entries.values(), ...this.#retypable.values()])
      if ((label ?? entry.label) === entry.label) entry.domains.push(...domains);
  }

  /** Gives a value that the agent typed a label of its own, by which it can be typed again on the same host. */
  LabelForRetyping(kind: string, value: string, host: string): string {
    let label = kind;
    for (let count = 2; this.#entries.has(label) || this.#retypable.has(label); count++) label = `${kind}${count}`;
    this.#retypable.set(label, { label, value, domains: host ? [host] : [] });
    return label;
  }

  IsLabelled(text: string): boolean {
    return [...text.matchAll(LABEL)].some(([, label = '']) => this.#isOurs(label));
  }

  /** Puts the values in place of their labels, or throws. Braces around anything else stay as they are. */
  Fill(text: string, destination: SecretDestination): string {
    return text.replace(LABEL, (written, label: string) => {
      if (!this.#isOurs(label)) return written;
      const entry = this.#entries.get(comparable(label)) ?? this.#retypable.get(comparable(label));
      if (!entry && this.#isTyped(label))
        throw new WheelhouseError(
          'refused',
          `${written} stands for something that a person typed, which only they can type again.`,
        );
      if (!entry)
        throw new WheelhouseError('bad-input', `There is no ${written}. Use one of: ${this.Labels.join(', ')}.`);
      if (destination.isAmong(entry.domains)) return destination.encode?.(entry.value) ?? entry.value;
      if (destination.host) this.OnRefused?.(destination.host, entry.label);
      throw new WheelhouseError(
        'refused',
        `{{${entry.label}}} may not be used on ${destination.host || 'this page'}, which is not in ContextDomains. Only a person can approve another host.`,
      );
    });
  }

  #isOurs(label: string): boolean {
    return this.#isTyped(label) || [...this.#entries.keys()].some((known) => rootOf(known) === rootOf(label));
  }

  #isTyped(label: string): boolean {
    return this.Fingerprints.some((secret) => !isGiven(secret) && secret.label === comparable(label));
  }
}

function sensitivePartsOf(method: AuthBinding['Method']): string[] {
  const tokens = (values: string[]) => values.filter((value) => value.length >= MIN_TOKEN_LENGTH);
  switch (method.Type) {
    case 'Basic':
      return [method.Password, `${method.Username}:${method.Password}`];
    case 'Bearer':
      return [method.Token];
    case 'APIKeyHeader':
      return [method.HeaderValue];
    case 'OAuthClientCredentials':
      return [method.ClientSecret];
    case 'Headers':
      return tokens(Object.values(method.Headers).map((value) => value.replace(/^(Bearer|Basic) /i, '')));
    case 'CookieInjection':
      return tokens(method.Cookies.map(({ Value }) => Value));
    case 'LocalStorageInjection':
      return tokens(Object.values(method.Items));
  }
}
