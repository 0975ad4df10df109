import { openVoiceAgent } from '@wheelhouse/voice';
import { OpenAI } from 'openai';
import { expect, it, onTestFinished, vi } from 'vitest';
import { voiceAgents } from '../../apps/cli/src/commands/serve.ts';
import { readSettings } from '../../apps/cli/src/options.ts';
import { channelOf, conversation, realtimeModel, settled } from './conversation.ts';

const inputOf = ({ session }) => session.settings.audio.input;

/** No timer fires meanwhile, so a line that is held for a transcript which never comes is missing. */
async function linesAfterSpeech({ model, heard }, words) {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  model.session.speak(words);
  await new Promise(setImmediate);
  await settled(model);
  return heard.lines.splice(0);
}

it('writes down speech with a model that is not being shut down', async () => {
  const talk = await conversation();
  expect(inputOf(talk.model).transcription).toEqual({ model: 'gpt-transcribe' });
  expect(await linesAfterSpeech(talk, 'Hello')).toEqual(['User: Hello', 'Agent: Okay.']);
});

it("takes the model from serve's environment", async () => {
  const [model, { channel }] = await Promise.all([realtimeModel(), channelOf()]);
  for (const [name, value] of Object.entries(model.env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
  const settings = await readSettings({}, { WHEELHOUSE_VOICE_TRANSCRIPTION_MODEL: 'off' });
  const agent = await voiceAgents(settings)(channel, {});
  onTestFinished(() => agent.close());
  expect(inputOf(model).transcription).toBeNull();
});

it('talks with transcription off', async () => {
  const talk = await conversation({ transcriptionModel: 'off' });
  expect([await linesAfterSpeech(talk, 'Hello'), talk.heard.errors]).toEqual([['Agent: Okay.'], []]);
});

it.each([
  ['gpt-4o-mini-transcribe', 'gpt-4o-mini-transcribe'],
  ['gpt-live-transcribe', 'Turn detection is not supported'],
])('talks when the service refuses %s, and says why there is no transcript', async (transcriptionModel, cause) => {
  const talk = await conversation({ transcriptionModel, voice: 'cedar' });
  expect(talk.model.faults.splice(0)).toHaveLength(1);
  expect(talk.heard.errors).toEqual([expect.stringMatching(`not be transcribed.*${cause}`)]);
  expect(talk.model.session.settings.audio).toMatchObject({
    input: { turn_detection: { interrupt_response: true } },
    output: { voice: 'cedar' },
  });
  expect(await linesAfterSpeech(talk, 'Hello')).toEqual(['Agent: Okay.']);
});

it('still fails when another setting is refused', async () => {
  const [model, { channel }] = await Promise.all([realtimeModel(), channelOf()]);
  const errors = [];
  const options = { session: { temperature: 1 }, onError: ({ message }) => errors.push(message) };
  await expect(openVoiceAgent(channel, { client: new OpenAI(model.clientOptions), ...options })).rejects.toThrow(
    /refused its settings.*temperature/s,
  );
  expect(errors.join()).not.toContain('transcribed');
  model.faults.length = 0;
});

it('goes on when one stretch of speech cannot be transcribed', async () => {
  const talk = await conversation();
  talk.model.transcriptionFault = 'audio_unintelligible';
  expect(await linesAfterSpeech(talk, 'Mumble')).toEqual(['Agent: Okay.']);
  expect(talk.heard.errors).toEqual([expect.stringContaining('audio_unintelligible')]);
  talk.model.transcriptionFault = undefined;
  expect(await linesAfterSpeech(talk, 'Hello')).toEqual(['User: Hello', 'Agent: Okay.']);
});
