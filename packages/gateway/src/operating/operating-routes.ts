import { WheelhouseError, type SessionEvent, type TokenUsage } from '@wheelhouse/base';
import type { RemoteBrowserSessionHandle } from '@wheelhouse/server';
import type { FastifyBaseLogger, FastifyInstance } from 'fastify';
import { bearerOf, isSameToken } from '../access/tokens.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { SessionRegistry } from '../sessions/session-registry.ts';
import type { Metrics } from './metrics.ts';

/** Probes for a supervisor and a load balancer, and the OpenAPI document. */
export function addStatusRoutes(app: FastifyInstance, sessions: SessionRegistry, cluster: Cluster | undefined): void {
  app.get('/livez', () => ({ Status: 'ok', NodeID: cluster?.membership.id }));
  // Neither a full node nor one without Redis is unready: both still serve and forward.
  app.get('/healthz', (_request, reply) => {
    const Status = sessions.draining ? 'draining' : cluster?.membership.joined === false ? 'starting' : 'ok';
    return reply.code(Status === 'ok' ? 200 : 503).send({ Status });
  });
  let document: object | undefined;
  app.get('/openapi.json', async () => (document ??= (await import('./openapi.ts')).openApiDocument(sessions.url())));
}

/**
 * The Prometheus client is loaded when there is first something to count. Returns the function that counts a voice
 * model's tokens, which no session event reports.
 */
export function addMetricsRoute(
  app: FastifyInstance,
  sessions: SessionRegistry,
  cluster: Cluster | undefined,
  metricsToken: string | undefined,
): (usage: TokenUsage) => void {
  let loading: Promise<Metrics> | undefined;
  const load = () => (loading ??= import('./metrics.ts').then(({ Metrics }) => new Metrics(sessions, cluster)));
  const onError = (err: unknown) => app.log.error({ err }, 'A metric was not counted.');
  sessions.watchers.add((handle) => {
    const listening = load().then((metrics) => metrics.watch(handle.Provider.Name));
    follow(handle, (event) => {
      const heardAt = Date.now();
      listening.then((listener) => listener(event, heardAt)).catch(onError);
    });
  });
  app.addHook('onResponse', (request, { statusCode }, done) => {
    const counts = statusCode >= 400 && request.url.startsWith('/v1/') && !cluster?.wasForwarded(request);
    if (counts) load().then((metrics) => metrics.countFailure(statusCode), onError);
    done();
  });
  app.addHook('onClose', async () => loading);

  app.get('/metrics', async ({ headers }, reply) => {
    const token = bearerOf(headers.authorization);
    const isScraper = metricsToken ? isSameToken(token, metricsToken) : false;
    if (!isScraper && (await sessions.tokens.verify(token)).identity.Role !== 'Admin') {
      throw new WheelhouseError('forbidden', 'Metrics need the admin token, or WHEELHOUSE_METRICS_TOKEN.');
    }
    const { registry } = await load();
    return reply.type(registry.contentType).send(await registry.metrics());
  });
  return (usage) => void load().then((metrics) => metrics.countTokens('voice', usage), onError);
}

/** Subscribes to a session's events, and first replays those that it has had. */
function follow({ Events }: RemoteBrowserSessionHandle, listener: (event: SessionEvent) => void): void {
  for (const event of Events.After(0) ?? []) listener(event);
  Events.Subscribe(listener);
}

/** Logs a session's main events. Page content and speech go only to the audit log. */
export function logSession(handle: RemoteBrowserSessionHandle, parent: FastifyBaseLogger): void {
  const log = parent.child({ SessionID: handle.SessionID });
  log.info({ AgentSessionID: handle.AgentSessionID, ProviderName: handle.Provider.Name }, 'A session started.');
  follow(handle, (event) => {
    switch (event.Type) {
      case 'tool':
        return log.debug({ Tool: event.Name, Success: event.Success, DurationMs: event.DurationMs }, 'A tool ran.');
      case 'refused':
        return log.debug({ Operation: event.Operation }, 'A call was refused.');
      case 'control':
        return log.info({ Change: event.Change, FloorHolder: event.FloorHolder }, 'Control changed.');
      case 'goal': {
        const { GoalID, Status, Usage } = event.Goal;
        return event.Change === 'progress' ? undefined : log.info({ GoalID, Status, Usage }, `A goal ${event.Change}.`);
      }
      case 'relaunch':
        return event.State === 'ready' ? undefined : log.warn({ Reason: event.Reason }, 'A browser was lost.');
      case 'ended':
        return log.info({ Reason: event.Reason }, 'A session ended.');
      default:
    }
  });
}
