import { WheelhouseError, operations, roleMay, type OperationName } from '@wheelhouse/base';
import type { Caller } from './tokens.ts';

/** Throws unless the caller's role allows the operation, and its token is for this session. */
export function requirePermission(caller: Caller, name: OperationName, sessionID: string | undefined): void {
  if (sessionID !== undefined && caller.sessionID !== undefined && caller.sessionID !== sessionID) {
    throw new WheelhouseError('forbidden', "This token belongs to another session. Use one of this session's tokens.");
  }
  const { Role } = caller.identity;
  const { Roles } = operations[name];
  if (roleMay(Role, Roles)) return;
  const needed = [...Roles, 'Admin'].join(' or ');
  throw new WheelhouseError('forbidden', `The ${Role} role may not call ${name}. Use a token of the role ${needed}.`);
}
