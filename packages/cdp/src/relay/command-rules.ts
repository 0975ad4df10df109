// Which of the DevTools protocol's commands a relayed client may send, and when.
import { WheelhouseError, parseInput, viewportSchema } from '@wheelhouse/base';
import { z } from 'zod';
import { parseWebAddress } from '../network/hosts.ts';
import type { Browser } from '../context/browser.ts';

const words = (list: string) => new Set(list.trim().split(/\s+/));

/** Any other domain, such as Extensions, Tethering or Tracing, reaches past the session's pages. */
const DOMAINS = words(`Accessibility Animation Audits Autofill Browser CSS CacheStorage Console DOM DOMDebugger
  DOMSnapshot DOMStorage Debugger Emulation FedCm Fetch HeapProfiler IO IndexedDB Input Inspector LayerTree Log Media
  Network Overlay Page Performance PerformanceTimeline Preload Profiler Runtime Schema Security ServiceWorker Storage
  Target WebAudio WebAuthn WebMCP`);

const NEVER = words(`Browser.crash Browser.crashGpuProcess Browser.executeBrowserCommand Browser.getBrowserCommandLine
  DOM.getFileInfo Page.crash Page.setDownloadBehavior Target.exposeDevToolsProtocol Target.openDevTools
  Target.sendMessageToTarget Target.setRemoteLocations`);

/** These change nothing that the person in control would notice. Evaluating script is not among them. */
const READS = words(`Accessibility.enable Accessibility.getFullAXTree Accessibility.getPartialAXTree
  Accessibility.queryAXTree Audits.enable Browser.getVersion Browser.getWindowBounds Browser.getWindowForTarget
  DOM.describeNode DOM.enable DOM.getAttributes DOM.getBoxModel DOM.getContentQuads DOM.getDocument DOM.getFrameOwner
  DOM.getNodeForLocation DOM.getOuterHTML DOM.querySelector DOM.querySelectorAll DOM.resolveNode
  DOMSnapshot.captureSnapshot IO.close IO.read Log.enable Network.enable Network.getResponseBody
  Page.createIsolatedWorld Page.enable Page.getFrameTree Page.getLayoutMetrics Page.getNavigationHistory
  Page.getResourceTree Page.screencastFrameAck Page.setLifecycleEventsEnabled Page.stopScreencast Performance.enable
  Performance.getMetrics Runtime.enable Runtime.releaseObject Runtime.releaseObjectGroup
  Runtime.runIfWaitingForDebugger Target.attachToBrowserTarget Target.attachToTarget Target.detachFromTarget
  Target.getBrowserContexts Target.getTargetInfo Target.getTargets Target.setAutoAttach Target.setDiscoverTargets`);

const SETUP =
  /^(Emulation\.|Network\.set(?!Cookie)|Network\.emulate|Security\.set|Page\.(addScript|setBypass|setFont|setIntercept)|Runtime\.addBinding|Browser\.set(Download|Window))|\.(enable|disable)$/;

/** A library installs its own scripts in a page with one long expression, and remembers a failure for good. */
const MIN_LIBRARY_SCRIPT_LENGTH = 2000;

export type Params = Record<string, unknown>;

/** Each setting that could freeze a person's page, with the commands that undo it. */
export const BLOCKING_SETTINGS: Record<string, [method: string, params: Params][] | undefined> = {
  'Fetch.enable': [['Fetch.disable', {}]],
  'Network.setRequestInterception': [['Network.setRequestInterception', { patterns: [] }]],
  'Network.emulateNetworkConditions': [
    ['Network.emulateNetworkConditions', { offline: false, latency: 0, downloadThroughput: -1, uploadThroughput: -1 }],
  ],
  'Debugger.enable': [
    ['Debugger.setSkipAllPauses', { skip: true }],
    ['Debugger.resume', {}],
  ],
  'Emulation.setCPUThrottlingRate': [['Emulation.setCPUThrottlingRate', { rate: 1 }]],
  'Emulation.setScriptExecutionDisabled': [['Emulation.setScriptExecutionDisabled', { value: false }]],
  'Emulation.setVirtualTimePolicy': [['Emulation.setVirtualTimePolicy', { policy: 'advance' }]],
  'Input.setIgnoreInputEvents': [['Input.setIgnoreInputEvents', { ignore: false }]],
  'Input.setInterceptDrags': [['Input.setInterceptDrags', { enabled: false }]],
  'Overlay.setInspectMode': [['Overlay.setInspectMode', { mode: 'none', highlightConfig: {} }]],
  'Page.setWebLifecycleState': [['Page.setWebLifecycleState', { state: 'active' }]],
};

const isRelayed = (method: string): boolean => DOMAINS.has(method.split('.', 1)[0] ?? '') && !NEVER.has(method);

/** A screenshot with a clip resizes the page for a moment. */
export const isRead = (method: string, params: Params): boolean =>
  READS.has(method) || (method === 'Page.captureScreenshot' && !params.clip && !params.captureBeyondViewport);

/** What a client sends to every tab that it meets. Refused, it would leave the tab broken for that client. */
export const isSetup = (method: string): boolean => SETUP.test(method);

export const installsLibrary = (method: string, { expression, returnByValue }: Params): boolean =>
  method === 'Runtime.evaluate' &&
  !returnByValue &&
  typeof expression === 'string' &&
  expression.length > MIN_LIBRARY_SCRIPT_LENGTH;

/** What to send, or the reply to give without sending anything. */
type SafeCommand = { params: Params } | { reply: object };

const TAKES_ADDRESS =
  /^(Page\.navigate|Target\.createTarget|Network\.loadNetworkResource|Fetch\.continueRequest|Network\.continueInterceptedRequest)$/;
const TAKES_CONTEXT =
  /^(Target\.createTarget|Storage\.(get|set|clear)Cookies|Browser\.((grant|reset)Permissions|setPermission))$/;

const refuse = (message: string) => new WheelhouseError('refused', message);

/** Applies the session's rules to a client's command, whoever has control. Throws if it is refused. */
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
  gate.intendedUrl = url.href.replace(/#.*/s, '');
}

function permittedFiles({ uploads }: Browser, files: unknown): Promise<string[]> {
  return Promise.all(parseInput(z.array(z.string()), files, 'files').map((Name) => uploads.pathOf({ Name })));
}

async function resize(browser: Browser, { width, height }: Params): Promise<void> {
  const Viewport = parseInput(viewportSchema, { Width: width, Height: height }, 'viewport');
  const { Width, Height } = browser.tabs.viewport;
  if (Width !== Viewport.Width || Height !== Viewport.Height) await browser.resize(Viewport);
}
