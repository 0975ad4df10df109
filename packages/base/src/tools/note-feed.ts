import type { SessionEvent } from '../session/events.ts';
import { NoteWriter, noteLine, type ContextNote, type NoteListener } from './context-notes.ts';
import type { ServerToolResult, ToolCallOptions } from './tool-channel.ts';
import type { ToolName } from './tool-table.ts';

/** Turns a session's events into notes, less what the reply of a call that is under way will say. */
export class NoteFeed {
  readonly #writer: NoteWriter;
  readonly #goalCalls = new Set<{ followsProgress: boolean }>();
  #heldEnds: ContextNote[] = [];

  constructor(
    private readonly deliver: NoteListener,
    currentUrl: string | undefined,
  ) {
    this.#writer = new NoteWriter(currentUrl);
  }

  hear(event: SessionEvent): void {
    const written = this.#writer.noteFor(event);
    if (!written) return;
    const note = { ...written, event };
    const calls = [...this.#goalCalls];
    if (note.topic === 'goal' && calls.length > 0) this.#heldEnds.push(note);
    else if (note.topic !== 'goal-progress' || !calls.some((call) => call.followsProgress)) this.deliver(note);
  }

  /** Makes a call. A goal's end is told once: by the reply, or else as a note. */
  async during(
    tool: ToolName | undefined,
    options: ToolCallOptions | undefined,
    run: () => Promise<ServerToolResult>,
  ): Promise<ServerToolResult> {
    const waits = options?.WaitForGoal !== undefined;
    if (tool !== 'browser_DoTask' && tool !== 'browser_StopGoal' && !(tool === 'browser_AchieveGoal' && waits)) {
      return run();
    }
    const call = { followsProgress: waits };
    this.#goalCalls.add(call);
    const result = await run().finally(() => this.#goalCalls.delete(call));
    this.#heldEnds = this.#heldEnds.filter(({ text }) => tool !== 'browser_DoTask' && !result.Output.includes(text));
    if (this.#goalCalls.size === 0) this.#heldEnds.splice(0).forEach((note) => this.deliver(note));
    return result;
  }
}

/** Says whether any listener took the note. One that throws keeps it from no other. */
export function tellAll(listeners: Iterable<NoteListener>, note: ContextNote): boolean {
  let taken = false;
  for (const listener of listeners) {
    try {
      listener(note);
      taken = true;
    } catch {
      // The note then comes before the next output.
    }
  }
  return taken;
}

const isJson = (tool: ToolName | undefined, { Success }: ServerToolResult) =>
  Success && (tool === 'browser_Screenshot' || tool === 'browser_GetPageText');

/** Puts notes before a tool's output, or inside it where it is JSON. */
export function withNotes(
  tool: ToolName | undefined,
  result: ServerToolResult,
  notes: ContextNote[],
): ServerToolResult {
  if (notes.length === 0) return result;
  const Notes = notes.map(({ text }) => noteLine(text));
  const Output = isJson(tool, result)
    ? JSON.stringify({ Notes, ...(JSON.parse(result.Output) as object) })
    : [...Notes, result.Output].join('\n');
  return { ...result, Output };
}

/** Takes out again those that the caller has had by another way. */
export function withoutNotes(
  tool: ToolName | undefined,
  result: ServerToolResult,
  notes: ContextNote[],
): ServerToolResult {
  if (notes.length === 0) return result;
  const lines = notes.map(({ text }) => noteLine(text));
  if (!isJson(tool, result)) {
    return { ...result, Output: lines.reduce((output, line) => output.replace(`${line}\n`, ''), result.Output) };
  }
  const { Notes = [], ...data } = JSON.parse(result.Output) as { Notes?: string[] };
  const left = Notes.filter((line) => !lines.includes(line));
  return { ...result, Output: JSON.stringify(left.length > 0 ? { Notes: left, ...data } : data) };
}
