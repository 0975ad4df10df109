import { WheelhouseError, parseInput, viewportSchema } from '@wheelhouse/base';
import { z } from 'zod';
import { parseWebAddress } from '../network/web-address.ts';
import type { Browser } from '../session/browser.ts';
import { isRelayed, type Params } from './command-rules.ts';

/** What to send, or the reply to give without sending anything. */
export type SafeCommand = { params: Params } | { reply: object };

const TAKES_ADDRESS =
  /^(Page\.navigate|Target\.createTarget|Network\.loadNetworkResource|Fetch\.continueRequest|Network\.continueInterceptedRequest)$/;
const TAKES_CONTEXT =
  /^(Target\.createTarget|Storage\.(get|set|clear)Cookies|Browser\.((grant|reset)Permissions|setPermission))$/;

const refuse = (message: string) => new WheelhouseError('refused', message);

/** Holds a client's command to the session's rules, whoever has the wheel. Throws its refusal. */
export async function makeSafe(browser: Browser, method: string, params: Params): Promise<SafeCommand> {
  const { contextId } = browser.tabs;
  if (!isRelayed(method)) throw refuse(`${method} is not relayed, since it reaches past the session's pages.`);
  if (TAKES_ADDRESS.test(method) && params.url) requirePermitted(browser, params.url);
  if (contextId && TAKES_CONTEXT.test(method)) return { params: { ...params, browserContextId: contextId } };
  switch (method) {
    case 'Target.createBrowserContext':
      if (contextId)
        throw refuse('This Chrome is shared, so the session has one browser context. Use the default one.');
      if (params.proxyServer || params.proxyBypassList || params.originsWithUniversalNetworkAccess) {
        throw refuse("A proxy of the client's would bypass the network policy. Leave it out.");
      }
      return { params };
    case 'Target.getBrowserContexts':
      return contextId ? { reply: { browserContextIds: [] } } : { params };
    case 'Target.disposeBrowserContext':
      if (contextId) throw refuse("The session's browser context lasts as long as the session.");
      return { params };
    case 'Target.attachToTarget':
    case 'Target.setAutoAttach':
      if (params.flatten !== true && params.autoAttach !== false) throw refuse(`${method} needs flatten: true.`);
      return { params };
    case 'Browser.setDownloadBehavior':
      // Playwright sends this on connecting, and gives up if it fails.
      if (params.behavior === 'allowAndName' || params.behavior === 'default') return { reply: {} };
      throw refuse("A client cannot choose a download path. Downloads are at the session's /downloads.");
    case 'DOM.setFileInputFiles':
      return { params: { ...params, files: await permittedFiles(browser, params.files) } };
    case 'Input.dispatchDragEvent': {
      const data = z.looseObject({ files: z.unknown().optional() }).parse(params.data);
      return { params: { ...params, data: { ...data, files: await permittedFiles(browser, data.files ?? []) } } };
    }
    // The viewport is the session's, so that its picture and people's clicks stay true.
    case 'Emulation.setDeviceMetricsOverride':
      if (params.width && params.height) await resize(browser, params);
      return { reply: {} };
    case 'Emulation.clearDeviceMetricsOverride':
    case 'Browser.setWindowBounds':
      return { reply: {} };
    default:
      return { params };
  }
}

function requirePermitted({ policy, gate }: Browser, written: unknown): void {
  const address = parseInput(z.string(), written, 'url');
  // Chrome does not read an address as forgivingly as the policy does.
  if (!URL.canParse(address)) throw refuse('Give a whole address, such as https://example.com/.');
  const url = parseWebAddress(new URL(address).href);
  const refusal = policy.refusePage(url);
  if (refusal) throw refuse(`${url.origin} is blocked. ${refusal}`);
  gate.purpose = url.href.replace(/#.*/s, '');
}

function permittedFiles({ uploads }: Browser, files: unknown): Promise<string[]> {
  return Promise.all(parseInput(z.array(z.string()), files, 'files').map((Name) => uploads.pathOf({ Name })));
}

async function resize(browser: Browser, { width, height }: Params): Promise<void> {
  const Viewport = parseInput(viewportSchema, { Width: width, Height: height }, 'viewport');
  const { Width, Height } = browser.tabs.viewport;
  if (Width === Viewport.Width && Height === Viewport.Height) return;
  const resized = browser.tabs.resize(Viewport);
  browser.report({ Type: 'viewport', Viewport });
  await resized;
}
