import { DEFAULT_API_CONNECT_OPTIONS, initializeLogger, llm, voice } from '@livekit/agents';
import { expect, it, onTestFinished } from 'vitest';
import { fakeGoalEngine, oneStepThenWait } from '../../fixtures/src/fake-goal-engine.ts';
import { giveWheel } from '../../packages/server/test/fake-engine.ts';
import { channelOf, goalCall, slowActions } from './conversation.ts';
import { runExample } from './examples.ts';

initializeLogger({ pretty: false, level: 'silent' });

const textOf = (item) => item.output ?? item.textContent ?? '';

/** Answers once for each rule whose pattern matches what it has not yet seen. */
class ScriptedModel extends llm.LLM {
  rules = [];
  seen = new Map();
  tools = [];

  label() {
    return 'scripted';
  }

  when(pattern, step) {
    this.rules.push({ pattern, step });
    return this;
  }

  chat({ chatCtx, toolCtx }) {
    const news = chatCtx.items.filter(({ id, role }) => !this.seen.has(id) && role !== 'assistant');
    for (const item of news) this.seen.set(item.id, item);
    const index = this.rules.findIndex(({ pattern }) =>
      pattern.test(
        news
          .slice(this.tools.length ? 0 : -1)
          .map(textOf)
          .join('\n'),
      ),
    );
    this.tools = Object.keys(toolCtx.functionTools);
    const { say, call, args = {} } = index < 0 ? { say: 'Okay.' } : this.rules.splice(index, 1)[0].step;
    const toolCalls = call && [
      llm.FunctionCall.create({ callId: `call_${this.seen.size}`, name: call, args: JSON.stringify(args) }),
    ];
    class Reply extends llm.LLMStream {
      async run() {
        this.queue.put({ id: 'reply', delta: { role: 'assistant', content: say, toolCalls } });
      }
    }
    return new Reply(this, { chatCtx, toolCtx, connOptions: DEFAULT_API_CONNECT_OPTIONS });
  }
}

async function started(kind) {
  const made = await channelOf(kind);
  const model = new ScriptedModel();
  // Without these, LiveKit loads its own speech models.
  const session = new voice.AgentSession({ llm: model, vad: null, turnHandling: { turnDetection: 'manual' } });
  onTestFinished(() => session.close());
  await runExample('liveKitTools(', { channel: made.channel, session, room: undefined });
  const known = () => session.currentAgent.chatCtx.items.map(textOf).join('\n');
  return {
    ...made,
    model,
    session,
    known: (text) => expect.poll(known).toContain(text),
    say: (userInput) => session.generateReply({ userInput }),
  };
}

it.each(['local', 'WebSocket'])(
  'a goal is acknowledged, stopped by speech and resumed, on a %s channel',
  async (kind) => {
    const runs = fakeGoalEngine(oneStepThenWait);
    const { model, session, channel, say, known } = await started(kind);
    model.when(/Please pay/, goalCall()).when(/will follow/, { say: 'On it.' });
    model.when(/Cancelled.*going/s, goalCall({ resume: true })).when(/Completed/, { say: 'It is paid.' });
    say('Please pay');
    await known('On it.');
    // What its voice detector calls.
    session._updateUserState('speaking');
    await known('ended as Cancelled');
    say('How is it going?');
    session._updateUserState('listening');
    await known('It is paid.');
    expect(runs.map(({ Resume }) => Resume?.History)).toEqual([undefined, ['first step']]);
    expect(model.tools).toEqual(channel.GetServerToolDefinitions().map(({ Name }) => Name));
  },
);

it('goes on after a hand-back, sees a screenshot as an image, and stops its goal when it closes', async () => {
  const runs = fakeGoalEngine(oneStepThenWait);
  const { model, session, handle } = await started();
  model.when(/wheel back/, { call: 'browser_Screenshot' }).when(/CurrentUrl/, goalCall());
  giveWheel(handle);
  handle.YieldControl('Human');
  await expect.poll(() => runs).toHaveLength(1);
  const seen = [...model.seen.values()];
  expect(seen.flatMap(({ content }) => content ?? [])).toContainEqual(
    expect.objectContaining({ type: 'image_content', image: 'data:image/png;base64,cGljdHVyZQ==' }),
  );
  expect(seen.map(textOf).join()).not.toContain('cGljdHVyZQ');
  await session.close();
  expect(runs[0].Signal.aborted).toBe(true);
});

it('acknowledges a slow call, and its result follows', async () => {
  const { model, browser, say, known } = await started();
  const page = slowActions(browser);
  model.when(/Go back/, { call: 'browser_Back' }).when(/Still running/, { say: 'One moment.' });
  model.when(/It loaded/, { say: 'We are back.' });
  say('Go back');
  await known('One moment.');
  page.open();
  await known('We are back.');
  expect(browser.actions).toHaveLength(1);
});
