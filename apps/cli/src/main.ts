#!/usr/bin/env node
import { VERSION, WheelhouseError, setBuiltInGoalEngine } from '@wheelhouse/base';
import { Command } from 'commander';
import type { RunFlags } from './commands/goal.ts';
import { readSettings, withBrowserOptions, withGoalOptions, type Flags, type GoalFlags } from './options.ts';

const ALLOW_PRIVATE = ['--allow-private', 'let pages reach loopback and private addresses'] as const;
const UPLOAD_DIR = ['--upload-dir <folder>', 'the only folder whose files the agent may upload'] as const;
const APPROVALS = [
  '--approvals <mode>',
  'whose paying or deleting needs approval: goals (default), always or never',
] as const;

setBuiltInGoalEngine(async () => new (await import('@wheelhouse/computer-use')).ComputerUseEngine());

// Each command is imported when it runs, so that none pays for another's libraries.
const program = new Command('wheelhouse')
  .description('A real Chrome for a voice agent, which a meeting can watch and a person can take over.')
  .version(VERSION)
  .showHelpAfterError('Run wheelhouse --help for the commands and options.');

withBrowserOptions(program.command('serve'))
  .description('serve sessions over HTTP, WebSocket and MCP, with the console')
  .option('--port <number>', 'the port to listen on (default: 8787)')
  .option('--host <address>', 'the address to listen on (default: 127.0.0.1)')
  .option(...ALLOW_PRIVATE)
  .option(...UPLOAD_DIR)
  .option(...APPROVALS)
  .option('--approvers <who>', 'facilitators (default), or participants too while no facilitator is connected')
  .option('--demo', 'open a session on a sample site')
  .action(async (flags: Flags & { demo?: boolean }) => {
    const settings = await readSettings(flags);
    await (await import('./commands/serve.ts')).serve(settings, flags);
  });

withBrowserOptions(program.command('mcp'))
  .description('give an MCP client a browser of its own, over stdio')
  .option(...ALLOW_PRIVATE)
  .option(...UPLOAD_DIR)
  .option(...APPROVALS)
  .option('--profile <name>', 'keep cookies and storage under this name')
  .option('--headed', "show Chrome's window")
  .option('--print-config', "print an MCP client's configuration for these options, and exit")
  .action(async (flags: Flags & { headed?: boolean; profile?: string; printConfig?: boolean }) => {
    const settings = await readSettings(flags);
    if (flags.printConfig) return (await import('./commands/mcp-config.ts')).printMcpConfig(settings, flags);
    await (await import('./commands/mcp.ts')).mcp(settings, flags);
  });

withGoalOptions(program.command('run'))
  .description('reach a goal in a browser of its own')
  .argument('<goal>', 'what to do, in words')
  .option('--judge-model <vendor/id>', 'the model that checks the outcome (default: --model)')
  .option('--max-steps <count>', 'the most steps to take (default: 30)')
  .option('--trace <file>', 'replay this first, and use the model only where it diverges')
  .option(...ALLOW_PRIVATE)
  .action(async (goal: string, flags: Flags & RunFlags) => {
    await (await import('./commands/goal.ts')).run(goal, await readSettings(flags), flags);
  });

withGoalOptions(program.command('replay'))
  .description('follow a saved trace, with no model')
  .argument('<trace>', 'a file from run --save-trace')
  .option(...ALLOW_PRIVATE)
  .action(async (trace: string, flags: Flags & GoalFlags) => {
    await (await import('./commands/goal.ts')).replay(trace, await readSettings(flags), flags);
  });

program
  .command('setup')
  .description('find or install Chrome, fonts and the media stack')
  .action(async () => {
    await (await import('./commands/setup.ts')).setup(await readSettings());
  });

program
  .command('doctor')
  .description('say what is present, what is missing and how to mend it')
  .action(async () => {
    const healthy = await (await import('./commands/setup.ts')).doctor(await readSettings());
    process.exitCode = healthy ? 0 : 1;
  });

await program.parseAsync().catch(async (error: unknown) => {
  const { SetupError } = await import('@wheelhouse/setup');
  const isExpected = error instanceof WheelhouseError || error instanceof SetupError;
  console.error(isExpected ? `wheelhouse: ${error.message}` : error);
  process.exitCode = 1;
});
