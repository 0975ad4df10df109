export { ensureChrome, findChrome } from './chrome.ts';
export { SetupError, commandLine, ownCommand, type Progress } from './system.ts';
export { diagnose, type Finding } from './diagnose.ts';
export { ensureMediaPackages, ensureMediaWorker } from './media.ts';
