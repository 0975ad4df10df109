import { performance } from 'node:perf_hooks';
import type { ControlChange, SessionEvent, TokenUsage } from '@wheelhouse/base';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Cluster } from '../cluster/cluster.ts';
import type { SessionRegistry } from '../sessions/session-registry.ts';

const CALL_SECONDS = [0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30];
const HUMAN_SECONDS = [0.1, 1, 2.5, 5, 10, 30, 60, 300];
const HAND_OVERS = new Set<ControlChange>(['granted', 'yielded', 'reclaimed', 'dropped', 'idle']);

/** One node's Prometheus metrics. No label holds anything that a caller or a page chose. */
export class Metrics {
  readonly registry = new Registry();
  readonly #started = this.#counter('sessions_started_total', 'Sessions started.', 'provider');
  readonly #relaunches = this.#counter('browser_relaunches_total', 'Browsers lost and started again.');
  readonly #refusals = this.#counter('refusals_total', 'Refusals within sessions, of calls and of requests.', 'kind');
  readonly #failures = this.#counter('http_failures_total', 'HTTP calls answered with a problem.', 'status');
  readonly #goals = this.#counter('goals_total', 'Goals ended.', 'status');
  readonly #tokens = this.#counter(
    'model_tokens_total',
    'Model tokens of ended goals and voice responses.',
    'use',
    'kind',
  );
  readonly #tools = this.#histogram('tool_seconds', 'How long tools took.', CALL_SECONDS, 'tool', 'success');
  readonly #handOvers = this.#histogram(
    'handover_seconds',
    "From the arbiter's decision until the last turn is cancelled and the change is announced.",
    CALL_SECONDS,
    'to',
  );
  readonly #waits = this.#histogram('wheel_wait_seconds', 'From a request for the wheel to its grant.', HUMAN_SECONDS);

  constructor(sessions: SessionRegistry, cluster: Cluster | undefined) {
    const { engine } = sessions;
    this.#gauge('sessions', 'Live sessions.', () => engine.ActiveSessions.length);
    this.#gauge('session_room', 'How many more sessions can start.', () => (sessions.draining ? 0 : engine.Room));
    this.#gauge('session_load', 'The share of MaxSessions in use.', () => {
      const used = engine.HeldBrowsers.length;
      return used / (used + engine.Room);
    });
    this.#gauge('people', 'People connected.', () =>
      engine.ActiveSessions.reduce((sum, { State }) => sum + State.People.length, 0),
    );
    this.#total('frames_total', 'Frames handed to an encoder or a WebSocket viewer.', () => engine.Frames.count);
    this.#gauge('resident_memory_bytes', "The server's memory, without its browsers.", () => process.memoryUsage.rss());
    this.#total(
      'event_loop_busy_seconds_total',
      "How long the server's one thread has been at work.",
      () => performance.eventLoopUtilization().active / 1000,
    );
    if (!cluster) return;
    const { membership } = cluster;
    this.#gauge('cluster_nodes', 'Nodes that this one knows, with itself.', () => membership.peerList.peers.length + 1);
    this.#gauge('cluster_redis_up', 'Whether the last lease was renewed.', () => Number(membership.connected));
    this.#total('cluster_forwarded_total', 'Calls and sockets passed to another node.', () => cluster.callsForwarded);
    this.#total('sessions_lost_total', 'Sessions of nodes that this one found dead.', () => membership.sessionsLost);
  }

  countFailure(status: number): void {
    this.#failures.inc({ status });
  }

  countTokens(use: 'goal' | 'voice', { InputTokens, CachedInputTokens, OutputTokens }: TokenUsage): void {
    this.#tokens.inc({ use, kind: 'input' }, Math.max(0, InputTokens - CachedInputTokens));
    this.#tokens.inc({ use, kind: 'cached_input' }, CachedInputTokens);
    this.#tokens.inc({ use, kind: 'output' }, OutputTokens);
  }

  /** Counts a session, and returns the listener for its events. */
  watch(provider: string): (event: SessionEvent, heardAt: number) => void {
    const askedAt = new Map<string, number>();
    this.#started.inc({ provider });
    return (event, heardAt) => {
      if (event.Type !== 'control') return this.#count(event);
      if (HAND_OVERS.has(event.Change))
        this.#handOvers.observe({ to: event.FloorHolder }, (heardAt - event.Since) / 1000);
      const asked = event.Change === 'granted' ? askedAt.get(event.Holder?.ParticipantID ?? '') : undefined;
      if (asked !== undefined) this.#waits.observe((event.At - asked) / 1000);
      const waiting = new Set(event.Requests.map(({ ParticipantID }) => ParticipantID));
      for (const id of askedAt.keys()) if (!waiting.has(id)) askedAt.delete(id);
      for (const id of waiting) if (!askedAt.has(id)) askedAt.set(id, event.At);
    };
  }

  #count(event: SessionEvent): void {
    if (event.Type === 'tool')
      this.#tools.observe({ tool: event.Name, success: String(event.Success) }, event.DurationMs / 1000);
    if (event.Type === 'refused') this.#refusals.inc({ kind: 'call' });
    if (event.Type === 'blocked') this.#refusals.inc({ kind: 'network' });
    if (event.Type === 'relaunch' && event.State === 'starting') this.#relaunches.inc();
    if (event.Type !== 'goal' || event.Change !== 'ended') return;
    this.#goals.inc({ status: event.Goal.Status });
    if (event.Goal.Usage) this.countTokens('goal', event.Goal.Usage);
  }

  #named(name: string, help: string, labelNames: string[] = []) {
    return { name: `wheelhouse_${name}`, help, labelNames, registers: [this.registry] };
  }

  #counter(name: string, help: string, ...labels: string[]): Counter {
    return new Counter(this.#named(name, help, labels));
  }

  #histogram(name: string, help: string, buckets: number[], ...labels: string[]): Histogram {
    return new Histogram({ ...this.#named(name, help, labels), buckets });
  }

  #gauge(name: string, help: string, read: () => number): void {
    const gauge: Gauge = new Gauge({ ...this.#named(name, help), collect: () => gauge.set(read()) });
  }

  /** A counter that is kept elsewhere. */
  #total(name: string, help: string, read: () => number): void {
    const collect = () => {
      counter.reset();
      counter.inc(read());
    };
    const counter: Counter = new Counter({ ...this.#named(name, help), collect });
  }
}
