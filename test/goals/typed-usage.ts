// What a TypeScript host writes. `npm run typecheck` compiles it, and published.test.ts runs it.
import {
  BaseBrowserAdapter,
  ComputerUseEngine,
  ComputerUseTool,
  RunComputerUseParams,
  type ActionResult,
  type BrowserAction,
  type BrowserConfig,
  type ComputerUseResult,
  type ControllerPromptRequest,
  type Cookie,
  type JudgePromptRequest,
  type JudgeVerdict,
  type RunContext,
  type StepRecord,
} from '@wheelhouse/computer-use';

export async function runTypedHost(): Promise<string[]> {
  const heard: string[] = [];
  const hear = async (news: string): Promise<void> => void heard.push(news);

  class HostAdapter extends BaseBrowserAdapter {
    Launch = (config: BrowserConfig) => hear(`${config.ViewportWidth} wide`);
    Close = () => hear('closed');
    Navigate = (url: string) => hear(url);
    CaptureScreenshot = async () => btoa('picture');
    SetExtraHeaders = (headers: Record<string, string>) => hear(Object.keys(headers).join());
    SetCookies = (cookies: Cookie[]) => hear(cookies.map(({ Name }) => Name).join());
    SetLocalStorage = (domain: string, _items: Record<string, string>) => hear(domain);

    async ExecuteAction(action: BrowserAction): Promise<ActionResult> {
      if (action.Type === 'Keypress') await hear(action.Key);
      return { Success: true };
    }
  }

  class HostEngine extends ComputerUseEngine {
    protected override async executeControllerPrompt({ Tools }: ControllerPromptRequest): Promise<string> {
      const toolCalls = Tools.map(({ Name }) => ({ toolName: Name, arguments: { seats: 3 } }));
      const actions: BrowserAction[] = [{ Type: 'Keypress', Key: 'Enter' }];
      return JSON.stringify({ toolCalls, actions });
    }

    protected override async executeJudgePrompt({ Goal }: JudgePromptRequest): Promise<string> {
      return JSON.stringify({ Done: true, Confidence: 1, Reason: Goal, Feedback: '' } satisfies JudgeVerdict);
    }

    protected override async onStepComplete(step: StepRecord, _context: RunContext): Promise<void> {
      await hear(JSON.stringify(step.ToolCalls[0]?.Output));
    }

    protected override async onRunComplete(result: ComputerUseResult, _context: RunContext): Promise<void> {
      await hear(`${result.Status}: ${result.FinalJudgeVerdict?.Reason}`);
    }
  }

  const params = new RunComputerUseParams();
  params.Goal = 'Price the trip';
  params.BrowserConfig.ViewportWidth = 900;
  params.BrowserAdapter = new HostAdapter();
  params.Tools = [
    new ComputerUseTool<{ seats: number }, { fare: number }>('price', 'Prices seats', {}, async ({ seats }) => ({
      fare: seats * 12,
    })),
  ];
  await new HostEngine().Run(params);
  return heard;
}
