/** Told of each slow step as it begins, in a sentence for the user. */
export type Progress = (step: string) => void;

/** Standard output is left alone, since it may carry a protocol. */
export const printProgress: Progress = (step) => console.error(step);

/** Something that could not be installed. Its message names the cause and the command that mends it. */
export class SetupError extends Error {
  override name = 'SetupError';
}

/** `fetch` keeps the real reason, such as an unknown host, in `cause`. */
export function reasonOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error instanceof TypeError && error.cause ? reasonOf(error.cause) : error.message;
}
