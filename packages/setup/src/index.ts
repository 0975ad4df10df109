export { ensureChrome } from './chrome/ensure-chrome.ts';
export { findChrome } from './chrome/find-chrome.ts';
export { diagnose, type Finding } from './diagnose.ts';
export { ensureMediaPackages } from './media/media-packages.ts';
export { ensureMediaWorker } from './media/media-worker.ts';
export { SetupError, type Progress } from './progress.ts';
