import { actions, messageOf, unlessAborted, type ActionKind, type Viewport } from '@wheelhouse/base';
import { z } from 'zod';
import { capitalize, inPixels, onGrid, parseBrowserAction, plainKinds, typeOf } from '../adapters/spec-actions.ts';
import type { PageView } from '../browser/run-browser.ts';
import { RunError } from '../errors.ts';
import { parseArguments, sizeOfPng, takesPixels } from '../models/conversation.ts';
import { chooseModel, promptOf, readJsonReply } from '../models/model-client.ts';
import { render, renderCustom, section, template, truncate, type Variables } from '../models/templates.ts';
import type { Decision } from '../run/decision.ts';
import { RunContext } from '../run/run-context.ts';
import type { Controller } from '../run/step-loop.ts';
import type { ToolDefinition } from '../tools/custom-tools.ts';
import { historyOf } from './history.ts';
import { answerSchema, templateVariables, type SendPrompt, type StepPromptRequest } from './step-prompt.ts';

const MAX_ACTIONS_IN_A_STEP = 100;
const MAX_MEMORY_LENGTH = 10_000;
const MAX_QUESTION_LENGTH = 600;

const ON_GRID =
  'X and Y run from 0 to 1000 across and down the screenshot, whatever its size. Scroll distances use the same scale, so 1000 is one screen.';
const CALLING_TOOLS = 'Call them in "toolCalls": [{"toolName": "…", "arguments": {}}]. They run before the actions.';
const IN_PIXELS = 'X, Y and scroll distances are in pixels of the screenshot.';

export interface ControllerPromptRequest extends StepPromptRequest {
  MaxSteps: number;
  Outline: string;
  JudgeFeedback: string;
  Tools: ToolDefinition[];
}

/** Models fill in a field that they mean to leave out. */
const wordsSchema = z
  .union([z.string(), z.boolean()])
  .transform(
    (given) =>
      String(given)
        .trim()
        .replace(/^(false|no|none|null|n\/a)$/i, '') || undefined,
  )
  .optional();

const replySchema = z
  .object({
    say: z.string().optional(),
    reasoning: z.string().optional(),
    actions: z.array(z.unknown()).max(MAX_ACTIONS_IN_A_STEP).optional(),
    toolCalls: z
      .array(z.object({ toolName: z.string(), arguments: z.unknown().optional() }))
      .max(MAX_ACTIONS_IN_A_STEP)
      .optional(),
    requestJudgement: z.boolean().optional(),
    requestJudgment: z.boolean().optional(),
    giveUp: wordsSchema,
    ask: wordsSchema,
    answer: answerSchema,
    memory: answerSchema,
  })
  .refine((reply) => Object.keys(reply).length > 0, 'expected "say" and "actions"');

/** The controller that is told the whole situation at each step, and answers in JSON. Only ours `mayUsePixels`. */
export function jsonController(
  run: RunContext,
  execute: SendPrompt<ControllerPromptRequest>,
  mayUsePixels: boolean,
): Controller {
  return async (stepNumber, view, signal) => {
    try {
      const { ControllerPrompt, ControllerModel } = run.Params;
      if (!ControllerPrompt) await run.lookAhead(view);
      const picture = view.Screenshot ? sizeOfPng(view.Screenshot) : run.browser.viewport;
      const aimsInPixels =
        mayUsePixels &&
        !ControllerPrompt &&
        picture &&
        takesPixels(chooseModel(ControllerModel), picture, view.Screenshot);
      const pixels = aimsInPixels ? picture : undefined;
      const request = controllerRequest(run, stepNumber, view, signal, pixels);
      return decisionIn(await unlessAborted(signal, () => execute(request)), pixels);
    } catch (error) {
      const failure = RunError.from(error, 'LLMError');
      if (failure.category !== 'LLMParseError') throw failure;
      return { reasoning: '', toolCalls: [], actions: [], parseError: failure.message };
    }
  };
}

function controllerRequest(
  run: RunContext,
  StepNumber: number,
  view: PageView,
  Signal: AbortSignal,
  pixels: Viewport | undefined,
): ControllerPromptRequest {
  const { ControllerPrompt, ControllerModel, Goal } = run.Params;
  const verdict = run.LastVerdict;
  const advice = verdict && [verdict.Feedback || verdict.Reason, verdict.SuggestedNextAction].filter(Boolean).join(' ');
  const steps = historyOf(run, run.Steps, (action) => (pixels ? inPixels(action, pixels) : action));
  const notes = section('Your notes', run.Memory);
  const variables: Variables = {
    ...templateVariables(run, StepNumber, view.Url),
    history: [section('Your steps so far', steps.join('\n')), notes].filter(Boolean).join('\n\n'),
    notes,
    feedback: section('Feedback from the last check', run.Redact(advice)),
    screenshot: pixels ? `The screenshot is ${pixels.Width}x${pixels.Height} pixels.` : '',
    outline: view.Outline,
    further: section('Out of view on this page, with words of the goal', view.Further?.join('\n')),
  };
  const instructions = render(template('controller'), {
    ...variables,
    tools: variables.tools ? `${variables.tools}\n\n${CALLING_TOOLS}` : '',
    coordinates: pixels ? IN_PIXELS : ON_GRID,
    outlineActions: run.browser.session ? outlineActions() : '',
    safety: render(template('safety'), { confirmAction: 'RequestConfirmation' }),
  });
  const feedback = ControllerPrompt?.includes('judgeFeedback') ? [] : ['feedback'];
  const needed = ['goal', 'today', 'credentials', 'history', 'downloads', ...feedback, 'outline'];
  // The heading stands alone, so that a breakpoint after it lets another goal read the instructions from the cache.
  const opening = ['# Goal', render(template('controller-goal'), variables)];
  const prompt = ControllerPrompt
    ? promptOf(instructions, renderCustom(run.Redact(ControllerPrompt), variables, needed))
    : promptOf(instructions, render(template('controller-step'), variables), [
        ...opening,
        ...steps.map((step, at) => (at === 0 ? section('Your steps so far', step) : step)),
      ]);
  return {
    ...prompt,
    Screenshots: screenshotsFor(run, view),
    Model: ControllerModel,
    Signal,
    Goal: run.Redact(Goal),
    StepNumber,
    MaxSteps: run.lastStepNumber,
    CurrentUrl: view.Url,
    Outline: view.Outline,
    JudgeFeedback: verdict?.Feedback ?? '',
    Tools: run.Tools.GetToolDefinitions(),
  };
}

/** An earlier picture helps only on the same page, after a step whose effect the outline cannot show. */
function screenshotsFor({ Params, ScreenshotHistory, Steps, previousView }: RunContext, view: PageView): string[] {
  if (Params.EarlierScreenshots === 'always') return [...ScreenshotHistory];
  const aimedAtPoint = Steps.at(-1)?.ActionsRequested.some((action) => 'X' in action || 'StartX' in action);
  const onlyLooksDiffer = previousView?.Outline === view.Outline && previousView.Screenshot !== view.Screenshot;
  const isNeeded = previousView?.Url === view.Url && (aimedAtPoint === true || onlyLooksDiffer);
  return isNeeded ? [...ScreenshotHistory] : [view.Screenshot].filter(Boolean);
}

/** The prompts explain these in their own words. */
const EXPLAINED: ActionKind[] = ['navigate', 'fill', 'inspect', 'getPageText', 'dialog', 'tabs', 'upload'];

/** Any other action is offered as its tool is. */
function outlineActions(): string {
  const lines = [template('outline-actions').trim()];
  for (const kind of plainKinds) {
    const [, description] = actions[kind].tool ?? [];
    if (!description || EXPLAINED.includes(kind)) continue;
    lines.push(`${typeOf(kind)}: ${Object.keys(actions[kind].args).map(capitalize).join(', ')}. ${description}`);
  }
  return lines.join('\n');
}

function decisionIn(text: string, pixels: Viewport | undefined): Decision {
  const {
    say,
    reasoning = '',
    actions = [],
    toolCalls = [],
    answer,
    memory,
    giveUp,
    ask,
    ...reply
  } = readJsonReply(replySchema, text);
  const said = say || reasoning;
  const reason = giveUp?.toLowerCase() === 'true' ? said || 'The controller gave up.' : giveUp;
  const decision: Decision = {
    reasoning: reason && reason !== said ? `${said} ${reason}`.trim() : said,
    toolCalls: toolCalls.map(({ toolName, arguments: given }) => ({
      toolName,
      arguments: typeof given === 'string' ? parseArguments(given) : (given ?? {}),
    })),
    actions: [],
    claimsDone: reply.requestJudgement ?? reply.requestJudgment,
    // A question leaves a way to go on.
    giveUp: ask ? undefined : reason,
    question: ask && truncate(ask, MAX_QUESTION_LENGTH),
    answer,
    memory: memory && truncate(memory, MAX_MEMORY_LENGTH),
  };
  for (const [index, action] of actions.entries()) {
    try {
      decision.actions.push(parseBrowserAction(pixels ? onGrid(action, pixels) : action));
    } catch (error) {
      return { ...decision, parseError: `Action ${index + 1} and any after it were not run. ${messageOf(error)}` };
    }
  }
  return decision;
}
