import { roleMay } from '@wheelhouse/base';
import type { SessionConnection } from '@wheelhouse/client';

export interface SessionProps {
  connection: SessionConnection;
  /** Shows the reason if the call fails. */
  attempt: (call: Promise<unknown>) => void;
}

export const facilitates = ({ identity }: SessionConnection): boolean => roleMay(identity.Role, ['Facilitator']);

export const isMe = ({ identity }: SessionConnection, person: { ParticipantID: string } | null | undefined): boolean =>
  person?.ParticipantID === identity.ParticipantID;

/** Whether the page is private to someone else. */
export const isHidden = (connection: SessionConnection): boolean =>
  connection.state.PrivateTo !== null && !isMe(connection, connection.state.PrivateTo);
