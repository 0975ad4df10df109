import { z } from 'zod';

export const sessionRoleSchema = z.enum(['Agent', 'Facilitator', 'Participant', 'Viewer']);
export type SessionRole = z.infer<typeof sessionRoleSchema>;
export const roleSchema = z.enum([...sessionRoleSchema.options, 'Admin']);
export type Role = z.infer<typeof roleSchema>;

const alsoActsAs: Partial<Record<Role, Role>> = { Facilitator: 'Participant' };

/** The admin may do everything, and a facilitator all that a participant may. */
export function roleMay(role: Role, allowed: readonly Role[]): boolean {
  return role === 'Admin' || allowed.some((needed) => needed === role || needed === alsoActsAs[role]);
}
