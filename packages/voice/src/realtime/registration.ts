import { WheelhouseError, type ServerToolDefinition } from '@wheelhouse/base';
import { browserInstructions } from '../tools/prompts.ts';
import { newID, type RealtimeServerEvent, type Send, type SessionSettings } from './protocol.ts';

const READY_WAIT_MS = 15_000;
/** A service that keeps dropping what it is sent is not asked for ever. */
const MAX_TRIES = 10;

/** Keeps the browser's tools and instructions in a session, beside whatever its host puts there, before or later. */
export class Registration {
  /** Resolves once the session has the tools. */
  readonly ready: Promise<void>;
  readonly #rules = browserInstructions();
  readonly #updates = new Set<string>();
  #hostTools: (string | undefined)[] = [];
  #settle: (error?: Error) => void = () => undefined;

  constructor(
    private readonly send: Send,
    private readonly definitions: ServerToolDefinition[],
  ) {
    this.ready = new Promise((resolve, reject) => {
      const late = `The Realtime session did not take the tools within ${READY_WAIT_MS / 1000} s. Attach once its socket is open.`;
      const deadline = setTimeout(() => this.fail(new WheelhouseError('unavailable', late)), READY_WAIT_MS);
      this.#settle = (error) => {
        clearTimeout(deadline);
        if (error) reject(error);
        else resolve();
      };
    });
  }

  /** Even an empty update is answered with all that the session holds. */
  begin(settings: SessionSettings = {}): void {
    this.#update(settings);
  }

  isHostTool(name: string): boolean {
    return this.#hostTools.includes(name);
  }

  /** Does nothing once it is ready. */
  fail(error: Error): void {
    this.#settle(error);
  }

  follow(event: RealtimeServerEvent): void {
    if (event.type === 'session.updated' && event.session.type === 'realtime') this.#complete(event.session);
    if (event.type !== 'error') return;
    const { code, message, event_id } = event.error;
    if (code === 'invalid_api_key') this.fail(keyRefused());
    else if (code === 'model_not_found' || this.#updates.has(event_id ?? ''))
      this.fail(new WheelhouseError('bad-input', `The Realtime session refused its settings. ${message}`));
  }

  #complete({ tools = [], instructions = '' }: SessionSettings): void {
    const names = this.definitions.map(({ Name }) => Name);
    const theirs = tools.filter((tool) => !('name' in tool && names.includes(tool.name ?? '')));
    this.#hostTools = theirs.map((tool) => ('name' in tool ? tool.name : undefined));
    const hasRules = instructions.includes(this.#rules);
    if (hasRules && tools.length - theirs.length === names.length) {
      this.#updates.clear();
      return this.#settle();
    }
    if (this.#updates.size >= MAX_TRIES) return;
    const ours = this.definitions.map(({ Name, Description, ParametersSchema }) => ({
      type: 'function' as const,
      name: Name,
      description: Description,
      parameters: ParametersSchema,
    }));
    this.#update({
      tools: [...theirs, ...ours],
      instructions: hasRules ? instructions : `${instructions}\n\n${this.#rules}`.trim(),
    });
  }

  #update(settings: SessionSettings): void {
    const event_id = newID();
    this.#updates.add(event_id);
    this.send({ type: 'session.update', event_id, session: { ...settings, type: 'realtime' } });
  }
}

/** The service's own message quotes part of the key, and everyone in a meeting may see this one. */
export const keyRefused = (): WheelhouseError =>
  new WheelhouseError('unauthenticated', 'The voice model refused the API key. Check OPENAI_API_KEY.');
