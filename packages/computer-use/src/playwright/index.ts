export { PlaywrightBrowserAdapter } from './playwright-adapter.ts';
export { PlaywrightController } from './playwright-controller.ts';
