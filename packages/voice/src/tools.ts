import {
  findToolName,
  toolNamesFor,
  type ServerToolResult,
  type ToolCallOptions,
  type ToolChannel,
  type ToolName,
} from '@wheelhouse/base';
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

export interface ToolReply {
  success: boolean;
  text: string;
  /** A screenshot, as a PNG in base64. It is never part of `text`. */
  image?: string;
}

const everyTool = toolNamesFor('NativeAI');

/** The tool that a model means, however it spelled it. */
export const toolNamed = (written: string): ToolName | undefined => findToolName(written, everyTool);

export const dataUrl = (png: string): string => `data:image/png;base64,${png}`;

export async function runTool(
  channel: ToolChannel,
  name: string,
  args: unknown,
  options: ToolCallOptions,
): Promise<ToolReply> {
  const result = await channel.ExecuteServerTool(name, args, options);
  return result.Success && toolNamed(name) === 'browser_Screenshot'
    ? withImage(result)
    : { success: result.Success, text: result.Output };
}

function withImage({ Output }: ServerToolResult): ToolReply {
  const { ScreenshotBase64, ...rest } = JSON.parse(Output) as { ScreenshotBase64: string };
  return { success: true, text: JSON.stringify(rest), image: ScreenshotBase64 };
}

const read = (name: string) =>
  readFileSync(createRequire(import.meta.url).resolve(`#assets/prompts/${name}.md`), 'utf8').trim();

/** Who the agent is, unless its host says. */
export const defaultPersona = (): string => read('voice');

/** How a voice agent should use the tools. Add it to the agent's own instructions. */
export const browserInstructions = (): string => read('voice-browser');
