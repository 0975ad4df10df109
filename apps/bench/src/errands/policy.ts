import { ERRANDS } from './errands.ts';
import type { Policy } from './model-server.ts';
import { Prompt } from './prompt.ts';

/** How the instructions say that success may be claimed before the last actions have run. */
const ALLOWS_EARLY_CLAIM = /(once|after) (these|the|its|your) actions|with (the|your) last action/i;

/** Picks the play by the goal in the request, and replies in the form that the instructions ask for. */
export const capableModel: Policy = (instructions, text) => {
  const play = ERRANDS.find(({ goal }) => text.includes(goal))?.play;
  if (!play) throw new Error('The request holds no known goal.');
  const prompt = new Prompt(instructions, text);
  if (instructions.startsWith('You are the judge')) return { confidence: 0.95, ...play.judge(prompt) };
  const { say, actions = [], finishes = false, memory, ...rest } = play.move(prompt);
  return {
    [instructions.includes('"say"') ? 'say' : 'reasoning']: say,
    actions,
    memory: instructions.includes('memory') ? memory : undefined,
    requestJudgement: finishes && (actions.length === 0 || ALLOWS_EARLY_CLAIM.test(instructions)),
    ...rest,
  };
};
