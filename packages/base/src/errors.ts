/** What went wrong, in terms that each transport can map to a status of its own. */
export type ErrorCode =
  | 'bad-input'
  | 'unauthenticated'
  | 'forbidden'
  | 'not-found'
  | 'refused'
  | 'too-large'
  | 'too-many'
  | 'unsupported'
  | 'unavailable';

/** An expected failure. Its message names the cause and the remedy, and is fit to show to the caller. */
export class WheelhouseError extends Error {
  override name = 'WheelhouseError';
  /** The same for a person, who knows nothing of calls and settings. Read it with `plainWordsOf`. */
  readonly ForPeople: string | undefined;

  constructor(
    readonly Code: ErrorCode,
    message: string,
    /** `forPeople` is true for a message that suits them as it is. */
    options?: ErrorOptions & { forPeople?: string | true },
  ) {
    super(message, options);
    this.ForPeople = options?.forPeople === true ? message : options?.forPeople;
  }
}

export class RemoteBrowserCapabilityNotSupportedError extends WheelhouseError {
  override name = 'RemoteBrowserCapabilityNotSupportedError';

  constructor(
    readonly FeatureName: string,
    readonly ProviderName: string,
    remedy = 'Use a provider that has it.',
  ) {
    super('unsupported', `${ProviderName} does not support ${FeatureName}. ${remedy}`);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
