export { chromeProduct, ensureChrome, findChrome } from './chrome.ts';
export { ensureFonts } from './fonts.ts';
export { SetupError, commandLine, ownCommand, type Progress } from './system.ts';
export { diagnose, diagnoseFonts, type Finding } from './diagnose.ts';
export { ensureMediaPackages, ensureMediaWorker } from './media.ts';
