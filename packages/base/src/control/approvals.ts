import { z } from 'zod';
import { rectangleSchema } from '../browser/shapes.ts';
import { quote } from '../results/message.ts';
import { namedObject } from '../schemas.ts';

/** Whose use of a control that commits needs a person's word: goals and our own voice agent, every call, or none. */
export const approvalsSchema = z.enum(['goals', 'always', 'never']);
export type ApprovalMode = z.infer<typeof approvalsSchema>;

/** With `participants`, they may answer too while no facilitator is connected. */
export const approversSchema = z.enum(['facilitators', 'participants']);
export type Approvers = z.infer<typeof approversSchema>;

const pageControlSchema = namedObject('PageControl', {
  Name: z.string(),
  Context: z.string().optional().describe('The text of the row or dialog that it is in.'),
  Amount: z.string().optional().describe('As the page writes it, if the page leaves no doubt.'),
  Amounts: z.array(z.string()).optional().describe('In place of `Amount`, if it could be any of these.'),
  Site: z.string(),
  Box: rectangleSchema.optional(),
});
export type PageControl = z.infer<typeof pageControlSchema>;

export function describeControl({ Name, Context, Amount, Amounts, Site }: PageControl): string {
  const price = Amount ? `for ${Amount}` : Amounts && `beside the amounts ${Amounts.join(' and ')}`;
  const parts = [quote(Name, 120), Context && `in ${quote(Context, 200)}`, price, `on ${Site}`];
  return parts.filter(Boolean).join(' ');
}

/** A question for a person. The agent may pass on a fact that it is told, but can never approve. */
export const confirmationSchema = namedObject('Confirmation', {
  ConfirmationID: z.string(),
  Reason: z.string().describe('The whole question. A model may have written its start, after reading the page.'),
  Control: pageControlSchema.optional().describe('What would be pressed, read from the page by Wheelhouse.'),
  NeedsAnswer: z.boolean().optional().describe('It asks for a fact, in words, and not for approval.'),
  GoalID: z.string().optional().describe('The goal that waits for the answer.'),
  Host: z.string().optional().describe('Set when the question is whether `Context` values may be typed on this host.'),
  ExpiresAt: z.number().describe('When it is denied for want of an answer, in milliseconds since the epoch.'),
});
export type Confirmation = z.infer<typeof confirmationSchema>;

export const confirmationAnswerSchema = namedObject('ConfirmationAnswer', {
  Approved: z.boolean(),
  Detail: z.string().describe('Who decided, or why nobody did.'),
  Withdrawn: z.boolean().optional().describe('Nobody denied it: the goal or the call stopped, or the page changed.'),
  Outdated: z.boolean().optional().describe('It was withdrawn because the page changed.'),
});
export type ConfirmationAnswer = z.infer<typeof confirmationAnswerSchema>;

/** What a `Confirm` callback or a person said. Only a clear yes approves. */
export function answerOf(said: unknown, who: string): ConfirmationAnswer {
  const given = confirmationAnswerSchema.pick({ Approved: true, Detail: true }).partial().safeParse(said).data;
  const Approved = said === true || given?.Approved === true;
  return { Approved, Detail: given?.Detail ?? `${who} ${Approved ? 'approved' : 'denied'} it.` };
}

export const answerTextSchema = z.string().trim().min(1).max(4000);

type Eventually<T> = T | Promise<T>;

/** The signal aborts once the question is closed. */
export type Confirm = (
  reason: string,
  signal: AbortSignal,
  control?: PageControl,
) => Eventually<boolean | ConfirmationAnswer>;

/** Gives the fact that a goal lacks, or undefined if there is none to give. */
export type Ask = (question: string, signal: AbortSignal) => Eventually<string | undefined>;

/** How one call of the agent's meets the gate. */
export interface ApprovalOptions {
  /** A control that commits needs approval, as in a goal, unless the session's `Approvals` is `never`. */
  AsksApproval?: boolean;
  /** Is asked beside the session's people. */
  Confirm?: Confirm;
  GoalID?: string;
  /** Hears that the call waits for approval, and that a control which commits is being activated. */
  OnGate?: (stage: 'asking' | 'sent', control: PageControl) => void;
}

/** Whether a control that commits needs a person's word in this call. */
export const needsApproval = (mode: ApprovalMode | undefined, call: ApprovalOptions | undefined): boolean =>
  mode === 'always' || (mode === 'goals' && call?.AsksApproval === true);

export type CommitKind = 'pay' | 'subscribe' | 'cancel' | 'delete';

/** A control as the page has it at this moment. */
export interface LiveControl {
  readonly shown: PageControl;
  /** Undefined if it does not commit. Orders and transfers count as `pay`. */
  readonly commits: CommitKind | undefined;
  /** It accepts one of the browser's own dialogs. */
  readonly isDialog?: boolean;
  /** It does again what was done before, so no earlier approval covers it. */
  readonly repeats?: boolean;
  readonly tab: number;
  /** Stands for the control and the page's values. It is only ever compared. */
  readonly state: string;
  hasChanged(): Promise<boolean>;
  /** Marks it in the picture until the signal aborts. */
  mark(signal: AbortSignal): void;
}

export interface ApprovalGate {
  /** False while no control could be held back, so that none need be read. */
  readonly isWatching: boolean;
  /** An approval or a denial stands, and it may be about a control that does not commit. */
  readonly remembers: boolean;
  /** Call just before the input, since it spends an approval. False means that a person must be asked. Throws to refuse. */
  admit(control: LiveControl): boolean;
  ask(control: LiveControl): Promise<ConfirmationAnswer>;
}
