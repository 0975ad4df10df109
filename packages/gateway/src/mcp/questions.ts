import { inputRequired } from '@modelcontextprotocol/server';
import type { GoalWaiting } from '@wheelhouse/base';
import { z } from 'zod';

/** A form for the client's user, as MCP sends it. */
export type Form = ReturnType<typeof inputRequired.elicit>;

/** Resolves to what the user filled in, or to undefined if they would not. `withdrawn` takes the form away. */
export type Ask = <Fields extends z.ZodObject>(
  message: string,
  fields: Fields,
  withdrawn: AbortSignal,
) => Promise<z.output<Fields> | undefined>;

const approvalFields = z.object({ approve: z.boolean() });
const answerFields = z.object({ answer: z.string() });

/** Each kind of question that a call can have, as a form. */
export function questionsThrough(ask: Ask): Pick<GoalWaiting, 'Confirm' | 'Ask'> {
  return {
    async Confirm(reason, signal) {
      const message = `The browser's agent asks for approval: ${JSON.stringify(reason)}`;
      return (await ask(message, approvalFields, signal))?.approve === true;
    },
    async Ask(question, signal) {
      const message = `The browser's agent asks: ${JSON.stringify(question)} A model reads your answer, so give no password.`;
      return (await ask(message, answerFields, signal))?.answer;
    },
  };
}

export const formFor = (message: string, fields: z.ZodObject): Form =>
  inputRequired.elicit({ message, requestedSchema: fields });

const acceptedSchema = z.object({ action: z.literal('accept'), content: z.unknown() });

/** Undefined for a form that was declined, dismissed or filled in wrongly. */
export const readForm = <Fields extends z.ZodObject>(fields: Fields, reply: unknown): z.output<Fields> | undefined =>
  fields.safeParse(acceptedSchema.safeParse(reply).data?.content).data;

/** A client that names no mode shows forms, and one that names only `url` does not. */
export const showsForms = (elicitation: Partial<Record<'form' | 'url', unknown>> | undefined): boolean =>
  elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
