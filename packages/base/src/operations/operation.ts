import { z } from 'zod';
import { sessionRoleSchema, type Role } from './roles.ts';

export interface Operation<Input extends z.ZodType = z.ZodType, Output = unknown> {
  Summary: string;
  /** Who may call it, besides the admin. */
  Roles: readonly Role[];
  /** Absent for an operation that belongs to one WebSocket. A path parameter other than `SessionID` is an input field. */
  Http?: { Method: 'GET' | 'POST' | 'PATCH' | 'DELETE'; Path: string; Status?: number; BodyField?: string };
  Input: Input;
  /** Its reply is a file's bytes, which do not travel over the WebSocket. */
  RepliesWithFile?: true;
  /** Carries the reply's type only. */
  Output?: Output;
}

export const replies =
  <Output>() =>
  <Input extends z.ZodType>(operation: Operation<Input, Output>) =>
    operation;

export const SESSION_PATH = '/v1/sessions/:SessionID';
export const anyone = sessionRoleSchema.options;
export const nothing = z.strictObject({});
