import { DEFAULT_PROVIDER_NAME, withCleanup, type RemoteBrowserGoalResult } from '@wheelhouse/base';
import type { RemoteBrowserEngine } from '@wheelhouse/server';
import type { Errand } from './errands.ts';
import { serveModel } from './model-server.ts';
import { capableModel } from './policy.ts';
import { Shop, serveShop } from './site.ts';

export interface Figures {
  calls: number;
  statementMs: number;
  verdictMs: number;
  tokens: number;
  uncachedTokens: number;
}

const states = ({ words }: Errand, said: unknown) =>
  typeof said === 'string' && words?.every((word) => said.toLowerCase().includes(word.toLowerCase()));

/** Runs it with a new site, model and session. A wrong outcome ends the run: its figures would mean nothing. */
export function runErrand(engine: RemoteBrowserEngine, errand: Errand): Promise<Figures> {
  return withCleanup(async (defer) => {
    const shop = new Shop();
    const site = await serveShop(defer, shop);
    const used = await serveModel(defer, capableModel);
    const { SessionID } = await engine.StartSession({ ProviderName: DEFAULT_PROVIDER_NAME });
    defer(() => engine.EndSession(SessionID));

    let questions = 0;
    let statementMs: number | undefined;
    const began = performance.now();
    const result = await engine.AchieveGoal(SessionID, errand.goal, {
      StartUrl: site + errand.path,
      OnProgress(progress) {
        if ('Unchecked' in progress && states(errand, progress.Unchecked)) statementMs ??= performance.now() - began;
      },
      Confirm() {
        questions++;
        return errand.approves ?? true;
      },
    });
    const verdictMs = performance.now() - began;

    const fault = faultIn(errand, result, shop, questions);
    if (fault) throw new Error(`${errand.name}: ${fault}. It ended ${result.Status}: ${result.Detail}`);
    return { ...used, statementMs: statementMs ?? verdictMs, verdictMs };
  });
}

function faultIn(errand: Errand, { Status, Answer }: RemoteBrowserGoalResult, shop: Shop, questions: number) {
  const endings = errand.words ? ['Completed'] : ['Impossible', 'Failed'];
  if (!endings.includes(Status)) return `it should end ${endings.join(' or ')}`;
  if (errand.isQuestion && !states(errand, Answer)) return `its answer is ${JSON.stringify(Answer)}`;
  if (questions !== (errand.approves === undefined ? 0 : 1)) return `approval was asked for ${questions} times`;
  return errand.hadEffect?.(shop) === false ? "the site's server does not show its effect" : undefined;
}
