// Each step on the directory is one Lua script, and so atomic. All times are Redis's, so nodes' clocks may differ.
//
// nodes       hash    id -> how to reach it. A node is a member for as long as it is here.
// edition     string  changes whenever `nodes` does
// leases      zset    id -> when its lease ends. 0: known only from another node's memory
// room        zset    id -> free places. A draining node is absent.
// holdings    hash    id -> its sessions
// claim:KEY   string  the node that has the session of an agent session id, or of an idempotency key
// gone:ID     string  why a node is no longer a member
// check:ID    string  present while one node checks on a silent one
// token       string  a fingerprint of the admin token
import { WheelhouseError, messageOf } from '@wheelhouse/base';
import { Redis } from 'ioredis';
import { z } from 'zod';

const script = (body: string) => `
local args = cjson.decode(ARGV[1])
local function key(name) return 'wheelhouse:v1:' .. name end
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local DAY = 86400000
local function isMember(id) return redis.call('HEXISTS', key('nodes'), id) == 1 end
local function changed() redis.call('SET', key('edition'), time[1] .. '.' .. time[2] .. ' ' .. args.id) end
local function claimant(name)
  local id = redis.call('GET', key('claim:' .. name))
  return id and isMember(id) and id
end
${body}`;

/** Writes a node's whole record each time, so that an empty directory is rebuilt by the ordinary renewals. */
const RENEW = script(`
local gone = redis.call('GET', key('gone:' .. args.id))
if gone then return {'gone', gone} end
local token = redis.call('GET', key('token'))
if token and token ~= args.token then return {'foreign'} end
if not isMember(args.id) then
  if not args.remembered then return {'forgotten'} end
  for id, record in pairs(args.remembered) do
    if redis.call('EXISTS', key('gone:' .. id)) == 0 and redis.call('HSETNX', key('nodes'), id, record) == 1 then
      redis.call('ZADD', key('leases'), 0, id)
    end
  end
end
if redis.call('HGET', key('nodes'), args.id) ~= args.record then
  redis.call('HSET', key('nodes'), args.id, args.record)
  changed()
end
redis.call('SET', key('token'), args.token, 'PX', args.leaseMs)
redis.call('ZADD', key('leases'), now + args.leaseMs, args.id)
redis.call('HSET', key('holdings'), args.id, args.holdings)
if args.room then redis.call('ZADD', key('room'), args.room, args.id) else redis.call('ZREM', key('room'), args.id) end
for _, name in ipairs(args.held) do redis.call('SET', key('claim:' .. name), args.id, 'PX', DAY) end
for _, name in ipairs(args.dropped) do
  if claimant(name) == args.id then redis.call('DEL', key('claim:' .. name)) end
end
local silent = {}
for _, id in ipairs(redis.call('ZRANGEBYSCORE', key('leases'), 0, now)) do
  if redis.call('SET', key('check:' .. id), args.id, 'NX', 'PX', args.leaseMs) then table.insert(silent, id) end
end
local edition = redis.call('GET', key('edition')) or ''
local nodes = false
if edition ~= args.edition then
  nodes = {}
  local fields = redis.call('HGETALL', key('nodes'))
  for index = 1, #fields, 2 do table.insert(nodes, {fields[index], fields[index + 1]}) end
end
return {'renewed', silent, edition, nodes}`);

/** Removes a node, unless it has renewed its lease meanwhile. Only one caller gets its holdings. */
const REMOVE = script(`
local lease = redis.call('ZSCORE', key('leases'), args.node)
if not lease or (args.node ~= args.id and tonumber(lease) > now) then return false end
local holdings = redis.call('HGET', key('holdings'), args.node) or '[]'
redis.call('SET', key('gone:' .. args.node), args.reason, 'PX', 7 * DAY)
for _, name in ipairs({'nodes', 'holdings'}) do redis.call('HDEL', key(name), args.node) end
for _, name in ipairs({'leases', 'room'}) do redis.call('ZREM', key(name), args.node) end
if redis.call('EXISTS', key('nodes')) == 0 then redis.call('DEL', key('token')) end
changed()
return holdings`);

const FIND = script(`
if isMember(args.node) or not isMember(args.id) then return {'renew'} end
return {'gone', redis.call('GET', key('gone:' .. args.node))}`);

/** The claim's node, or else the one with most room, which counts as having one place less until it next renews. */
const CHOOSE = script(`
local holder = args.claim and claimant(args.claim)
if holder then return {'claimed', holder} end
for _, id in ipairs(redis.call('ZREVRANGE', key('room'), 0, -1)) do
  if not args.tried[id] and tonumber(redis.call('ZSCORE', key('leases'), id) or 0) > now then
    redis.call('ZINCRBY', key('room'), -1, id)
    return {'chosen', id}
  end
end
return false`);

/** No claim is given while a node, which may hold it, has yet to write to a directory that was emptied. */
const CLAIM = script(`
if not isMember(args.id) or redis.call('ZCOUNT', key('leases'), 0, 0) > 0 then return 'rebuilding' end
if (claimant(args.claim) or args.id) ~= args.id then return 'taken' end
redis.call('SET', key('claim:' .. args.claim), args.id, 'PX', DAY)
return 'granted'`);

const RECONNECT_MS = 200;

const json = <Schema extends z.ZodType>(schema: Schema) =>
  z
    .string()
    .transform((text): unknown => JSON.parse(text))
    .pipe(schema);

const recordSchema = z.object({ Url: z.url(), Machine: z.string(), Ports: z.array(z.int()) });
export type NodeRecord = z.infer<typeof recordSchema>;

const ownedSessionsSchema = z.array(
  z.object({ SessionID: z.string(), ProviderName: z.string(), Receipt: z.string().optional() }),
);
type OwnedSessions = z.infer<typeof ownedSessionsSchema>;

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
const lookupSchema = z.union([z.tuple([z.literal('renew')]), z.tuple([z.literal('gone'), z.string().nullable()])]);
const choiceSchema = z.tuple([z.enum(['claimed', 'chosen']), z.string()]).nullable();
const claimSchema = z.enum(['granted', 'taken', 'rebuilding']);

export interface NodeReport {
  record: NodeRecord;
  token: string;
  /** Absent while draining. */
  room: number | undefined;
  holdings: OwnedSessions;
  /** The claims that it keeps, and those that it gives up. */
  held: string[];
  dropped: string[];
  /** The version of the list of nodes that it has. */
  edition: string;
  /** The peers that it knows, sent to rebuild a directory that has lost its data. */
  remembered?: [id: string, record: NodeRecord][];
}

/** The cluster's directory in Redis. While Redis is away every call fails at once: none is queued or sent again. */
export class ClusterDirectory {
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

  remove(id: string, node: string, reason: string): Promise<OwnedSessions | null> {
    return this.#run(REMOVE, json(ownedSessionsSchema).nullable(), { id, node, reason });
  }

  find(id: string, node: string) {
    return this.#run(FIND, lookupSchema, { id, node });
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
