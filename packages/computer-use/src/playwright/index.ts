export { PlaywrightBrowserAdapter, PlaywrightController } from './playwright.ts';
