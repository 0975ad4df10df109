import { WheelhouseError, messageOf, unlessAborted } from '@wheelhouse/base';

type JsonSchema = object;

export class ComputerUseTool<TInput = Record<string, unknown>, TOutput = unknown> {
  constructor(
    /** Letters, digits and underscores. */
    readonly Name: string,
    readonly Description: string,
    readonly InputSchema: JsonSchema,
    /** The signal aborts when the run stops. */
    readonly Handler: (args: TInput, signal: AbortSignal) => Promise<TOutput> | TOutput,
    readonly OutputSchema?: JsonSchema,
  ) {}
}

export type AnyTool = ComputerUseTool<never>;
export type ToolDefinition = Omit<AnyTool, 'Handler'>;

export interface ToolCall {
  toolName: string;
  arguments: unknown;
}

export interface ToolCallRecord<TInput = unknown, TOutput = unknown> {
  ToolName: string;
  Input: TInput;
  Success: boolean;
  Output?: TOutput;
  Error?: string;
  DurationMs: number;
}

/** Says what is wrong with a value, if anything is. */
type Check = (value: unknown) => string | undefined;

/** A run's custom tools. A call that fails is recorded, and never thrown. */
export class ToolProvider {
  readonly #tools = new Map<string, { tool: AnyTool; checkInput: Check; checkOutput: Check }>();

  async RegisterTools(tools: readonly AnyTool[]): Promise<void> {
    for (const tool of tools) {
      if (!/^\w{1,64}$/.test(tool.Name) || this.#tools.has(tool.Name)) {
        const rule = 'A name is used once, and has up to 64 letters, digits and underscores.';
        throw new WheelhouseError('bad-input', `The tool name ${JSON.stringify(tool.Name)} cannot be used. ${rule}`);
      }
      const checkInput = await compile(tool.InputSchema, `${tool.Name}'s input`);
      const checkOutput = await compile(tool.OutputSchema ?? {}, `${tool.Name}'s output`);
      this.#tools.set(tool.Name, { tool, checkInput, checkOutput });
    }
  }

  GetToolDefinitions(): ToolDefinition[] {
    return [...this.#tools.values()].map(({ tool: { Name, Description, InputSchema, OutputSchema } }) => ({
      Name,
      Description,
      InputSchema,
      OutputSchema,
    }));
  }

  async ExecuteToolCall({ toolName, arguments: Input }: ToolCall, signal: AbortSignal): Promise<ToolCallRecord> {
    const began = performance.now();
    const outcome = await this.#call(toolName, Input, signal).then(
      (Output) => ({ Success: true, Output }),
      (error: unknown) => ({ Success: false, Error: messageOf(error) }),
    );
    return { ToolName: toolName, Input, ...outcome, DurationMs: Math.round(performance.now() - began) };
  }

  async #call(name: string, input: unknown, signal: AbortSignal): Promise<unknown> {
    const entry = this.#tools.get(name);
    if (!entry)
      throw new Error(`There is no tool ${name}. The tools are: ${[...this.#tools.keys()].join(', ') || 'none'}.`);
    const badInput = entry.checkInput(input);
    if (badInput) throw new Error(badInput);
    const output = await unlessAborted(signal, () => entry.tool.Handler(input as never, signal));
    // What cannot be written as JSON cannot be shown to the controller either.
    const badOutput = entry.checkOutput(JSON.parse(JSON.stringify(output) ?? 'null'));
    if (badOutput) throw new Error(badOutput);
    return output;
  }
}

async function compile(written: JsonSchema, subject: string): Promise<Check> {
  const { $schema = '', ...schema } = written as { $schema?: string };
  const Ajv = $schema.includes('2020-12') ? (await import('ajv/dist/2020.js')).Ajv2020 : (await import('ajv')).Ajv;
  const ajv = new Ajv({ strict: false, allErrors: true, validateFormats: false });
  try {
    const validate = ajv.compile(schema);
    return (value) =>
      validate(value) ? undefined : `Invalid: ${ajv.errorsText(validate.errors, { dataVar: subject })}.`;
  } catch (error) {
    throw new WheelhouseError('bad-input', `The schema of ${subject} is not a JSON Schema: ${messageOf(error)}`);
  }
}
