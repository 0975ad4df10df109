import { WheelhouseError, messageOf } from '@wheelhouse/base';
import { Redis } from 'ioredis';
import { z } from 'zod';
import { CHOOSE, CLAIM, FIND, REMOVE, RENEW } from './directory-scripts.ts';

const RECONNECT_MS = 200;

const json = <Schema extends z.ZodType>(schema: Schema) =>
  z
    .string()
    .transform((text): unknown => JSON.parse(text))
    .pipe(schema);

const recordSchema = z.object({ Url: z.url(), Machine: z.string(), Ports: z.array(z.int()) });
export type NodeRecord = z.infer<typeof recordSchema>;

const holdingsSchema = z.array(
  z.object({ SessionID: z.string(), ProviderName: z.string(), Receipt: z.string().optional() }),
);
export type Holdings = z.infer<typeof holdingsSchema>;

const renewalSchema = z.union([
  z.tuple([z.literal('gone'), z.string()]),
  z.tuple([z.literal('foreign')]),
  z.tuple([z.literal('forgotten')]),
  z.tuple([
    z.literal('renewed'),
    z.array(z.string()),
    z.string(),
    z.array(z.tuple([z.string(), json(recordSchema)])).nullable(),
  ]),
]);
const findingSchema = z.union([z.tuple([z.literal('renew')]), z.tuple([z.literal('gone'), z.string().nullable()])]);
const choiceSchema = z.tuple([z.enum(['claimed', 'chosen']), z.string()]).nullable();
const claimSchema = z.enum(['granted', 'taken', 'rebuilding']);

export interface NodeReport {
  record: NodeRecord;
  token: string;
  /** Absent while draining. */
  room: number | undefined;
  holdings: Holdings;
  /** The claims that it keeps, and those that it gives up. */
  held: string[];
  dropped: string[];
  /** Of the list of nodes that it has. */
  edition: string;
  /** The nodes that it knew, for a directory that does not know it. */
  remembered?: [id: string, record: NodeRecord][];
}

/** The cluster's directory in Redis. While Redis is away every call fails at once: none is queued or sent again. */
export class Directory {
  readonly #redis: Redis;
  readonly #host: string;
  #lastError: unknown;

  constructor(
    redisUrl: string,
    readonly leaseMs: number,
  ) {
    this.#host = URL.parse(redisUrl)?.host ?? '';
    this.#redis = new Redis(redisUrl, {
      lazyConnect: true,
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      maxRetriesPerRequest: 0,
      connectTimeout: leaseMs,
      socketTimeout: leaseMs,
      retryStrategy: () => RECONNECT_MS,
      // After a fail-over, the connection leads to a replica.
      reconnectOnError: ({ message }) => message.includes('READONLY'),
    });
    this.#redis.on('error', (error) => (this.#lastError = error)).on('ready', () => (this.#lastError = undefined));
  }

  /** Resolves to this machine's address on the way to Redis. */
  async connect(): Promise<string | undefined> {
    await this.#redis.connect().catch((error: unknown) => {
      throw new WheelhouseError(
        'unavailable',
        `Cannot use Redis at ${this.#host}: ${messageOf(this.#lastError ?? error)}. Check WHEELHOUSE_REDIS_URL, and that Redis is running.`,
      );
    });
    return this.#redis.stream.localAddress;
  }

  renew(id: string, { record, holdings, remembered, ...report }: NodeReport) {
    return this.#run(RENEW, renewalSchema, {
      ...report,
      id,
      leaseMs: this.leaseMs,
      record: JSON.stringify(record),
      holdings: JSON.stringify(holdings),
      remembered: remembered && Object.fromEntries(remembered.map(([node, known]) => [node, JSON.stringify(known)])),
    });
  }

  remove(id: string, node: string, reason: string): Promise<Holdings | null> {
    return this.#run(REMOVE, json(holdingsSchema).nullable(), { id, node, reason });
  }

  find(id: string, node: string) {
    return this.#run(FIND, findingSchema, { id, node });
  }

  choose(claim: string | undefined, tried: Iterable<string>) {
    return this.#run(CHOOSE, choiceSchema, { claim, tried: Object.fromEntries([...tried].map((id) => [id, true])) });
  }

  claim(id: string, claim: string) {
    return this.#run(CLAIM, claimSchema, { id, claim });
  }

  close(): void {
    this.#redis.disconnect();
  }

  async #run<Reply>(script: string, schema: z.ZodType<Reply>, args: object): Promise<Reply> {
    const reply = await this.#redis.eval(script, 0, JSON.stringify(args)).catch((error: unknown) => {
      // Without the error itself, which quotes its command, and so perhaps a password.
      throw new WheelhouseError('unavailable', "This needs the cluster's Redis, which is away. Try again shortly.", {
        cause: new Error(messageOf(this.#lastError ?? error)),
      });
    });
    return schema.parse(reply);
  }
}
