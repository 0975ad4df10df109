import { MAX_WAIT_MS, WheelhouseError, messageOf, parseInput } from '@wheelhouse/base';
import { z } from 'zod';
import {
  ControllerAdapter,
  resultOf,
  scrollDelta,
  type ActionResult,
  type BrowserController,
  type ScrollDirection,
} from '../adapters/base-adapter.ts';
import { GRID, inPixels, type BrowserAction } from '../adapters/spec-actions.ts';
import { askCaller, confirmation } from '../browser/confirmation.ts';
import { NavigationGuard } from '../browser/run-browser.ts';
import { render, template } from '../models/templates.ts';
import { describeResult } from '../prompts/history.ts';

const DEFAULT_MAGNITUDE = 800;

const coordinate = z.number().min(0).max(GRID);
const point = { x: coordinate, y: coordinate };
const direction = z.enum(['up', 'down', 'left', 'right']);

const scroll = (way: ScrollDirection, magnitude = DEFAULT_MAGNITUDE) =>
  ({ Type: 'Scroll', ...scrollDelta(way, magnitude) }) as const;

function tool<Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
  act: (args: z.output<z.ZodObject<Shape>>) => BrowserAction,
) {
  const schema = z.object(shape);
  return { description, schema, read: (args: unknown) => act(parseInput(schema, args ?? {}, 'arguments')) };
}

const TOOLS = {
  navigate: tool('Open a web address.', { url: z.string().min(1) }, ({ url }) => ({ Type: 'Navigate', Url: url })),
  click_at: tool('Click a point.', point, ({ x, y }) => ({ Type: 'Click', X: x, Y: y })),
  hover_at: tool('Move the pointer to a point.', point, ({ x, y }) => ({ Type: 'Hover', X: x, Y: y })),
  type_text_at: tool(
    'Click a field and type into it. By default it is cleared first, and Enter is not pressed.',
    { ...point, text: z.string(), press_enter: z.boolean().optional(), clear_before_typing: z.boolean().optional() },
    ({ x, y, text, press_enter = false, clear_before_typing = true }) => ({
      Type: 'Type',
      X: x,
      Y: y,
      Text: text,
      PressEnter: press_enter,
      Clear: clear_before_typing,
    }),
  ),
  key_combination: tool(
    'Press a key or a combination, such as Enter or Control+A.',
    { keys: z.union([z.string().min(1), z.array(z.string())]) },
    ({ keys }) => ({ Type: 'Keypress', Key: [keys].flat().join('+') }),
  ),
  scroll_at: tool(
    `Scroll what is under a point. A magnitude of ${GRID} is one screen; the default is ${DEFAULT_MAGNITUDE}.`,
    { ...point, direction, magnitude: z.number().min(1).optional() },
    (args) => ({ ...scroll(args.direction, args.magnitude), X: args.x, Y: args.y }),
  ),
  scroll_document: tool('Scroll the page by most of a screen.', { direction }, (args) => scroll(args.direction)),
  drag_and_drop: tool(
    'Drag from one point to another.',
    { ...point, destination_x: coordinate, destination_y: coordinate },
    ({ x, y, destination_x, destination_y }) => ({
      Type: 'Drag',
      StartX: x,
      StartY: y,
      EndX: destination_x,
      EndY: destination_y,
    }),
  ),
  go_back: tool('Go back one page.', {}, () => ({ Type: 'GoBack' })),
  go_forward: tool('Go forward one page.', {}, () => ({ Type: 'GoForward' })),
  wait: tool(
    `Wait, by default for 1 second and at most for ${MAX_WAIT_MS / 1000}.`,
    { seconds: z.number().min(0).optional() },
    ({ seconds = 1 }) => ({ Type: 'Wait', DurationMs: seconds * 1000 }),
  ),
  request_confirmation: tool(
    'Ask a person before a consequential or irreversible step. Say exactly what will happen.',
    { reason: z.string().min(1) },
    ({ reason }) => ({ Type: 'RequestConfirmation', Reason: reason }),
  ),
};

export type ComputerUseActionName = keyof typeof TOOLS;

export interface ComputerUseToolOptions {
  excludeActions?: readonly ComputerUseActionName[];
  /** Without it, every request for confirmation is denied. */
  confirm?: (reason: string, signal: AbortSignal) => boolean | Promise<boolean>;
}

export interface ActionTool {
  name: ComputerUseActionName;
  description: string;
  /** A JSON Schema. */
  parameters: Record<string, unknown>;
  /** Throws if the arguments do not fit. */
  read: (args: unknown) => BrowserAction;
}

export interface LocalTool extends Omit<ActionTool, 'read'> {
  /** Never throws: a failure is JSON with an `error`. */
  execute(args?: unknown): Promise<string>;
}

export function actionTools(excluded: readonly string[] = []): ActionTool[] {
  const names = Object.keys(TOOLS) as ComputerUseActionName[];
  const unwanted = parseInput(z.array(z.enum(names)), excluded, 'excludeActions');
  return names
    .filter((name) => !unwanted.includes(name))
    .map((name) => {
      const { description, schema, read } = TOOLS[name];
      const { $schema: _dialect, ...parameters } = z.toJSONSchema(schema);
      return { name, description, parameters, read };
    });
}

export const acknowledgement = (result: ActionResult): string =>
  result.Success ? describeResult(result, false) : JSON.stringify({ ok: false, error: result.Error });

/** The action tools, for a caller who runs the conversation. */
export function defineComputerUseTools(
  controller: BrowserController,
  options: ComputerUseToolOptions = {},
): LocalTool[] {
  const adapter = new ControllerAdapter(controller);
  const perform = async (action: BrowserAction): Promise<ActionResult> => {
    if (action.Type === 'RequestConfirmation') {
      const { signal } = new AbortController();
      return resultOf(
        await confirmation(action.Reason, () => askCaller(options.confirm, action.Reason, signal), signal),
      );
    }
    const refusal = action.Type === 'Navigate' && new NavigationGuard().CheckNavigation(action.Url).Reason;
    if (refusal) throw new WheelhouseError('refused', refusal);
    await adapter.refresh();
    return adapter.ExecuteAction(inPixels(action, adapter.GetViewport()));
  };
  return actionTools(options.excludeActions).map(({ read, ...definition }) => ({
    ...definition,
    async execute(args) {
      try {
        return acknowledgement(await perform(read(args)));
      } catch (error) {
        return acknowledgement({ Success: false, Error: messageOf(error) });
      }
    },
  }));
}

export interface SystemPromptOptions extends Pick<ComputerUseToolOptions, 'excludeActions'> {
  extraInstructions?: string;
}

export function buildComputerUseSystemPrompt(options: SystemPromptOptions = {}): string {
  const { excludeActions = [], extraInstructions = '' } = options;
  const confirmAction = excludeActions.includes('request_confirmation')
    ? 'a plain-text reply, and stop,'
    : 'request_confirmation';
  return render(template('tool-calling'), { safety: render(template('safety'), { confirmAction }), extraInstructions });
}
