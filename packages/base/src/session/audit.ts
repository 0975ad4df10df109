import type { SessionEvent } from './events.ts';

export const AUDIT_VERSION = 1;

export interface AuditHeader {
  Format: 'wheelhouse-audit';
  Version: typeof AUDIT_VERSION;
  SessionID: string;
  AgentSessionID?: string;
  ProviderName: string;
  ControlMode: string;
  StartedAt: number;
}

/** On disk it is JSON Lines: the header, then one entry a line. */
export interface AuditLog extends AuditHeader {
  Entries: SessionEvent[];
}
