import { messageOf } from '@wheelhouse/base';

export const ErrorCategory = {
  BrowserCrash: 'BrowserCrash',
  NavigationTimeout: 'NavigationTimeout',
  ElementNotFound: 'ElementNotFound',
  LLMError: 'LLMError',
  LLMParseError: 'LLMParseError',
  ToolExecutionError: 'ToolExecutionError',
  AuthenticationError: 'AuthenticationError',
  DomainBlocked: 'DomainBlocked',
  Cancelled: 'Cancelled',
  /** An action failed for a reason that has no category of its own. */
  ActionFailed: 'ActionFailed',
  ConfirmationDenied: 'ConfirmationDenied',
  InvalidInput: 'InvalidInput',
} as const;
export type ErrorCategory = keyof typeof ErrorCategory;

export interface ComputerUseError {
  Message: string;
  Category: ErrorCategory;
  Step?: number;
  OriginalError?: Error;
}

/** An error with a category. It never leaves the engine: a result carries it as a `ComputerUseError`. */
export class RunError extends Error {
  constructor(
    readonly category: ErrorCategory,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }

  static from(error: unknown, category: ErrorCategory, preface = ''): RunError {
    return error instanceof RunError ? error : new RunError(category, preface + messageOf(error), { cause: error });
  }
}
