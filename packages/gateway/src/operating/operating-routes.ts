import { WheelhouseError, type TokenUsage } from '@wheelhouse/base';
import type { FastifyInstance } from 'fastify';
import { bearerOf, isSameToken, type Tokens } from '../access/tokens.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { SessionDirectory } from '../sessions/session-directory.ts';
import type { Metrics } from './metrics.ts';
import { follow } from './session-log.ts';

interface OperatingServices {
  sessions: SessionDirectory;
  tokens: Tokens;
  cluster: Cluster | undefined;
  metricsToken: string | undefined;
  url: () => string;
}

/** For what no session's event tells. */
interface Counters {
  countVoiceUsage: (usage: TokenUsage) => void;
}

/** What a supervisor, a load balancer, a scraper and a client generator ask of one node. */
export function addOperatingRoutes(app: FastifyInstance, services: OperatingServices): Counters {
  const { sessions, cluster, url } = services;
  app.get('/livez', () => ({ Status: 'ok', NodeID: cluster?.membership.id }));
  // Neither a full node nor one without Redis is unready: both still serve and forward.
  app.get('/healthz', (_request, reply) => {
    const Status = sessions.draining ? 'draining' : cluster?.membership.joined === false ? 'starting' : 'ok';
    return reply.code(Status === 'ok' ? 200 : 503).send({ Status });
  });
  let document: object | undefined;
  app.get('/openapi.json', async () => (document ??= (await import('./openapi.ts')).openApiDocument(url())));
  return addMetricsRoute(app, services);
}

/** The Prometheus client is loaded by the first thing that there is to count. */
function addMetricsRoute(
  app: FastifyInstance,
  { sessions, tokens, cluster, metricsToken }: OperatingServices,
): Counters {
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
    if (!isScraper && (await tokens.verify(token)).identity.Role !== 'Admin') {
      throw new WheelhouseError('forbidden', 'Metrics need the admin token, or WHEELHOUSE_METRICS_TOKEN.');
    }
    const { registry } = await load();
    return reply.type(registry.contentType).send(await registry.metrics());
  });
  return { countVoiceUsage: (usage) => void load().then((metrics) => metrics.countTokens('voice', usage), onError) };
}
