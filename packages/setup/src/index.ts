export { ensureChrome, findChrome } from './chrome.ts';
export { commandLine, ownCommand } from './command.ts';
export { diagnose, type Finding } from './diagnose.ts';
export { ensureMediaPackages, ensureMediaWorker } from './media.ts';
export { SetupError, type Progress } from './system.ts';
