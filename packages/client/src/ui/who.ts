import { roleMay } from '@wheelhouse/base';
import type { SessionConnection } from '../session/session-connection.ts';

export const isFacilitator = ({ identity }: SessionConnection): boolean => roleMay(identity.Role, ['Facilitator']);

export const isMe = ({ identity }: SessionConnection, person: { ParticipantID: string } | null | undefined): boolean =>
  person?.ParticipantID === identity.ParticipantID;

/** Whether the page is private to someone else. */
export const isHidden = (connection: SessionConnection): boolean =>
  connection.state.PrivateTo !== null && !isMe(connection, connection.state.PrivateTo);
