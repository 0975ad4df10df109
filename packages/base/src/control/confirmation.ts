/** A question that only a person, never the agent or a page, can answer. */
export interface Confirmation {
  ConfirmationID: string;
  /** A model may have written it, after reading the page. */
  Reason: string;
  /** The goal that waits for the answer. */
  GoalID?: string;
  /** Set when the question is whether `Context` values may be typed on this host. */
  Host?: string;
  /** When it is denied for want of an answer, in milliseconds since the epoch. */
  ExpiresAt: number;
}

export interface ConfirmationAnswer {
  Approved: boolean;
  /** Who decided, or why nobody did. */
  Detail: string;
}
