import { EventEmitter } from 'node:events';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import ts from 'typescript';
import { expect, it, vi } from 'vitest';
import { voiceAudio } from '../../fixtures/src/realtime-model.ts';
import { channelOf, realtimeModel } from './conversation.ts';
import { againstSource, examples, runExample, scratchFolder } from './examples.ts';

const GIVEN = `
declare const channel: import('@wheelhouse/base').ToolChannel;
declare const session: import('@livekit/agents').voice.AgentSession, room: import('@livekit/rtc-node').Room;
declare const microphone: import('node:stream').Readable, loudspeaker: { play(audio: Uint8Array): void; clear(): void };
declare const signal: AbortSignal, apiKey: string, url: string, socketOptions: import('ws').ClientOptions;`;

it("are each under twenty lines, and fit the frameworks' own types", () => {
  expect(examples.map((code) => code.split('\n').length < 20)).toEqual(Array(8).fill(true));
  const folder = scratchFolder();
  const files = [GIVEN, ...examples].map((code, index) => {
    writeFileSync(join(folder, `${index}.ts`), againstSource(code));
    return join(folder, `${index}.ts`);
  });
  const { config } = ts.readConfigFile('tsconfig.base.json', (path) => ts.sys.readFile(path));
  const program = ts.createProgram(files, ts.convertCompilerOptionsFromJson(config.compilerOptions, '.').options);
  const faults = files.flatMap((file) => program.getSemanticDiagnostics(program.getSourceFile(file)));
  expect(faults.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'))).toEqual([]);
}, 180_000);

it.each(['await openVoiceAgent', 'await attachRealtime'])('with "%s" drive the browser and speak', async (text) => {
  const [model, { channel, browser }] = await Promise.all([realtimeModel(), channelOf()]);
  const microphone = new EventEmitter();
  const loudspeaker = { play: vi.fn(), clear: vi.fn() };
  const socketOptions = { createConnection: () => connect(new URL(model.socketUrl).port, '127.0.0.1') };
  await runExample(text, { channel, microphone, loudspeaker, socketOptions }, model.env);
  model.when(/go back/, { call: 'browser_Back' }).words.push('go back');
  if (!microphone.emit('data', Buffer.concat([voiceAudio(100), Buffer.alloc(48 * 600)])))
    model.session.speak('go back');
  await expect.poll(() => loudspeaker.play).toHaveBeenCalled();
  expect(browser.actions.at(-1)).toEqual({ Kind: 'back' });
  microphone.emit('end');
});
