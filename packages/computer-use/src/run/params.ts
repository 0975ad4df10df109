import {
  LOST_DIGITS,
  answerTextSchema,
  approvalsSchema,
  contextSchema,
  goalSettingsSchema,
  goalTextSchema,
  hostsSchema,
  keepsDigits,
  parseInput,
  viewportSideSchema,
  type ApprovalMode,
  type Ask,
  type Confirm,
  type GoalProgress,
  type GoalSettings,
  type SecretContext,
} from '@wheelhouse/base';
import { z } from 'zod';
import { BrowserConfig, type BaseBrowserAdapter } from '../adapters/base-adapter.ts';
import type { ComputerUseAuthConfig } from '../auth/auth.ts';
import { EveryStepFrequency, parseFrequency, type BaseJudge, type JudgeFrequency } from '../judging/judges.ts';
import type { ModelConfig } from '../models/model-client.ts';
import type { RunHistory } from '../results.ts';
import type { AnyTool } from '../tools/custom-tools.ts';
import type { TraceInput } from '../traces/trace.ts';

export class RunComputerUseParams {
  Goal = '';
  StartUrl?: string;
  MaxSteps = 30;
  MaxExecutionTimeMs?: number;
  Signal?: AbortSignal;
  OnProgress?: (progress: GoalProgress) => void;
  /** Decides on risky steps. Without it they are denied. */
  Confirm?: Confirm;
  /** Whether a control that pays, cancels or deletes is held back for `Confirm`. It takes our own browser. */
  Approvals: ApprovalMode = 'never';
  /** Gives a fact that the controller lacks. Without it the run ends with its `Question`. */
  Ask?: Ask;
  /** Goes on from an unfinished run's `History`. `Note` says what has happened since, and `Answer` answers its `Question`. */
  Resume?: { History?: RunHistory; Note?: string; Answer?: string };

  /** Also as text, such as `anthropic/ID`. Default: `WHEELHOUSE_MODEL`, or else chosen by the key that is set. */
  ControllerModel?: ModelConfig | string;
  /** Default: the controller's. */
  JudgeModel?: ModelConfig | string;
  ControllerPrompt?: string;
  JudgePrompt?: string;
  /** Default: a `HybridJudge`. */
  Judge?: BaseJudge;
  JudgeFrequency: JudgeFrequency = new EveryStepFrequency();
  /** What the judge must see before it calls the goal done. */
  ValidationCriteria: string[] = [];
  Tools: AnyTool[] = [];
  ScreenshotHistoryDepth = 5;
  /** With `needed`, the controller gets them only where the outline cannot tell what its last step did. */
  EarlierScreenshots: 'always' | 'needed' = 'always';
  /** The least time from a step's last action to its screenshot. Our own browser also waits for the page to settle. */
  ScreenshotDelayMs = 0;

  Headless = true;
  BrowserConfig = new BrowserConfig();
  /** Launched and closed by the run. To lend a browser that is open already, use `SetBrowserAdapter`. */
  BrowserAdapter?: BaseBrowserAdapter;
  AllowedDomains: string[] = [];
  BlockedDomains: string[] = [];
  StrictNetwork?: boolean;
  PrivateHosts?: string[];
  AllowPrivate?: boolean;
  /** The folder whose files may be uploaded by name. */
  UploadDir?: string;
  Auth?: ComputerUseAuthConfig;
  /** Values that the controller types by label, such as `{{creds.password}}`, and never sees. */
  Context?: SecretContext;
  /** Where they may be typed. Default: the host of `StartUrl`. */
  ContextDomains?: string[];

  /** `Run` replays it first, and turns to the controller where it diverges. */
  Trace?: TraceInput;
  ReplayHeal?: GoalSettings['ReplayHeal'];
  /** Recorded as `%name%`, and filled in again by a replay. */
  VariableValues: Record<string, string> = {};

  constructor(given: RunOptions = {}) {
    Object.assign(this, definedOf(given));
    this.BrowserConfig = Object.assign(new BrowserConfig(), definedOf(given.BrowserConfig ?? {}));
  }
}

/** The parameters, or a plain object with some of them. */
export type RunOptions = Partial<Omit<RunComputerUseParams, 'BrowserConfig'>> & {
  BrowserConfig?: Partial<BrowserConfig>;
};

const definedOf = (given: object) =>
  Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined && value !== null));

const duration = z.number().min(0).max(3_600_000);
const dataSchema = z.object({
  ...goalSettingsSchema.pick({ StartUrl: true, MaxSteps: true, MaxExecutionTimeMs: true, ReplayHeal: true }).shape,
  Goal: goalTextSchema,
  ScreenshotHistoryDepth: z.int().min(0).max(1000),
  ScreenshotDelayMs: duration,
  EarlierScreenshots: z.enum(['always', 'needed']),
  Approvals: approvalsSchema,
  ValidationCriteria: z.array(z.string()),
  Resume: z
    .object({
      History: z
        .custom<RunHistory>(
          (history) => Array.isArray((history as Partial<RunHistory>).Steps),
          "expected a result's History",
        )
        .optional(),
      Note: z.string().optional(),
      Answer: answerTextSchema.optional(),
    })
    .optional(),
  Tools: z.array(
    z.custom<AnyTool>((tool) => tool instanceof Object && 'Handler' in tool, 'expected a ComputerUseTool'),
  ),
  AllowedDomains: hostsSchema,
  BlockedDomains: hostsSchema,
  PrivateHosts: hostsSchema,
  ContextDomains: hostsSchema,
  Context: contextSchema.optional(),
  VariableValues: z.record(z.string(), z.unknown().refine(keepsDigits, LOST_DIGITS).pipe(z.coerce.string())),
  BrowserConfig: z.looseObject({
    ViewportWidth: viewportSideSchema,
    ViewportHeight: viewportSideSchema,
    NavigationTimeoutMs: duration.min(1),
    ActionTimeoutMs: duration,
    SlowMo: duration.optional(),
  }),
});

/** A checked copy, so that changing the caller's object does not change the run. */
export function freezeParams(given: Readonly<RunComputerUseParams>): Readonly<RunComputerUseParams> {
  const data = parseInput(dataSchema, { ...definedOf(given), StartUrl: given.StartUrl || undefined }, 'run parameters');
  const Auth = given.Auth && { GlobalCallback: given.Auth.GlobalCallback, Bindings: [...(given.Auth.Bindings ?? [])] };
  const params = new RunComputerUseParams(
    Object.assign({}, given, data, { Auth, JudgeFrequency: parseFrequency(given.JudgeFrequency) }),
  );
  params.Headless = params.BrowserConfig.Headless = params.Headless && params.BrowserConfig.Headless;
  return Object.freeze(params);
}
