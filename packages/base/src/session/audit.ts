import { z } from 'zod';
import { namedObject } from '../schema-names.ts';
import { sessionEventSchema } from './events.ts';

export const AUDIT_VERSION = 1;

/** On disk it is JSON Lines: the header, then one entry a line. */
export const auditLogSchema = namedObject('AuditLog', {
  Format: z.literal('wheelhouse-audit'),
  Version: z.literal(AUDIT_VERSION),
  SessionID: z.string(),
  AgentSessionID: z.string().optional(),
  ProviderName: z.string(),
  ControlMode: z.string(),
  StartedAt: z.number(),
  Entries: z.array(sessionEventSchema),
});
export type AuditLog = z.infer<typeof auditLogSchema>;
export type AuditHeader = Omit<AuditLog, 'Entries'>;
