import type {
  ActionResult,
  BrowserAction,
  ComputerUseResult,
  StepRecord,
  ToolCallRecord,
} from '@wheelhouse/computer-use';

const STYLE = `
:root { color-scheme: light dark; --line: #8884; --good: light-dark(#14703a, #6fdc97); --bad: light-dark(#b3261e, #ff9d94); --soft: light-dark(#556, #aab) }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 1160px; margin: auto; padding: 24px 20px; overflow-wrap: anywhere }
h1 { font-size: 1.5rem; line-height: 1.3; margin: 0 0 8px } h2 { font-size: 1.05rem; margin: 0 } p { margin: 6px 0 }
section { display: grid; grid-template-columns: 3fr 2fr; gap: 12px 24px; align-items: start; border-top: 1px solid var(--line); margin-top: 20px; padding-top: 20px }
@media (max-width: 760px) { section { grid-template-columns: 1fr } }
img { width: 100%; box-sizing: border-box; border: 1px solid var(--line); border-radius: 8px; grid-row: 1 } 
ul { margin: 8px 0; padding-left: 20px } li { margin: 6px 0 } code { font-size: .82rem; display: block }
.good { color: var(--good) } .bad { color: var(--bad) } .soft { color: var(--soft); font-size: .88rem }
.answer { border-left: 4px solid var(--good); padding: 4px 12px; margin: 12px 0; white-space: pre-wrap }`;

class Html {
  constructor(readonly text: string) {}
}

type Part = Html | string | number | false | undefined | Part[];

/** Whatever is not already markup is escaped. */
function markup(strings: TemplateStringsArray, ...parts: Part[]): Html {
  const write = (part: Part): string => {
    if (part instanceof Html) return part.text;
    if (Array.isArray(part)) return part.map(write).join('');
    return part === false || part === undefined
      ? ''
      : `${part}`.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
  };
  return new Html(strings.map((text, index) => text + write(parts[index])).join(''));
}

const countOf = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

export function figuresOf({ TotalSteps, TotalDurationMs, Usage }: ComputerUseResult): string {
  const tokens = Usage.ModelCalls > 0 ? [countOf(Usage.InputTokens + Usage.OutputTokens, 'token')] : [];
  return [
    countOf(TotalSteps, 'step'),
    `${(TotalDurationMs / 1000).toFixed(1)} s`,
    countOf(Usage.ModelCalls, 'model call'),
    ...tokens,
  ].join(', ');
}

/** One file that loads nothing and runs nothing. */
export function reportOf(goal: string, result: ComputerUseResult): string {
  const { Success, Status, Detail, Answer, Steps, FinalScreenshot, FinalUrl } = result;
  return markup`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>${Status}: ${goal}</title>
<style>${new Html(STYLE)}</style>
<main>
<h1>${goal}</h1>
<p><strong class="${Success ? 'good' : 'bad'}">${Status}.</strong> ${Detail}</p>
${Answer && markup`<p class="answer">${Answer}</p>`}
<p class="soft">${figuresOf(result)}</p>
${Steps.map(stepOf)}
${FinalScreenshot && markup`<section><div><h2>At the end</h2><p class="soft">${FinalUrl}</p></div>${pictureOf(FinalScreenshot, 'The page at the end')}</section>`}
</main>
</html>
`.text;
}

const pictureOf = (base64: string, alt: string) =>
  base64 && markup`<img alt="${alt}" src="data:image/png;base64,${base64}">`;

function stepOf({
  StepNumber,
  Url,
  DurationMs,
  ControllerReasoning,
  JudgeVerdict: verdict,
  ...step
}: StepRecord): Html {
  const isTold = step.ActionResults.some(({ Success }) => !Success) || step.ToolCalls.some(({ Success }) => !Success);
  return markup`<section><div>
<h2>Step ${StepNumber}</h2>
<p class="soft">${Url} · ${DurationMs} ms</p>
<p>${ControllerReasoning}</p>
<ul>${step.ToolCalls.map(toolCallOf)}${step.ActionResults.map(actionOf)}</ul>
${step.Error && !isTold && markup`<p class="bad">${step.Error.Message}</p>`}
${verdict && markup`<p><strong class="${verdict.Done ? 'good' : ''}">Judge: ${verdict.Done ? 'done' : 'not done'}.</strong> ${verdict.Reason} ${verdict.Feedback}</p>`}
</div>${pictureOf(step.Screenshot, `The page before step ${StepNumber}`)}</section>
`;
}

const itemOf = (said: string | undefined, failed: boolean, source: string) =>
  markup`<li><span class="${failed ? 'bad' : ''}">${said}</span><code class="soft">${source}</code></li>`;

const sourceOf = (action: BrowserAction | undefined) => JSON.stringify(action, undefined, 1).replace(/\n */g, ' ');

const actionOf = ({ Success, Error, Detail, Action }: ActionResult) =>
  itemOf(Error ?? Detail?.split('\n', 1)[0], !Success, sourceOf(Action));

const toolCallOf = ({ Success, Error, ToolName, Input, Output }: ToolCallRecord) =>
  itemOf(Error ?? JSON.stringify(Output), !Success, `${ToolName}(${JSON.stringify(Input)})`);
