// Which of the DevTools protocol's commands a relayed client may send, and when.

const words = (list: string) => new Set(list.trim().split(/\s+/));

/** Any other domain, such as Extensions, Tethering or Tracing, reaches past the session's pages. */
const DOMAINS = words(`Accessibility Animation Audits Autofill Browser CSS CacheStorage Console DOM DOMDebugger
  DOMSnapshot DOMStorage Debugger Emulation FedCm Fetch HeapProfiler IO IndexedDB Input Inspector LayerTree Log Media
  Network Overlay Page Performance PerformanceTimeline Preload Profiler Runtime Schema Security ServiceWorker Storage
  Target WebAudio WebAuthn WebMCP`);

const NEVER = words(`Browser.crash Browser.crashGpuProcess Browser.executeBrowserCommand Browser.getBrowserCommandLine
  DOM.getFileInfo Page.crash Page.setDownloadBehavior Target.exposeDevToolsProtocol Target.openDevTools
  Target.sendMessageToTarget Target.setRemoteLocations`);

/** These change nothing that a person at the wheel would notice. Evaluating script is not among them. */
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
const SHORTEST_LIBRARY_SCRIPT = 2000;

export type Params = Record<string, unknown>;

/** Each setting that could freeze a person's page, with what puts it out of action. */
export const FREEZERS: Record<string, [method: string, params: Params][] | undefined> = {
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

export const isRelayed = (method: string): boolean => DOMAINS.has(method.split('.', 1)[0] ?? '') && !NEVER.has(method);

/** A screenshot with a clip resizes the page for a moment. */
export const isRead = (method: string, params: Params): boolean =>
  READS.has(method) || (method === 'Page.captureScreenshot' && !params.clip && !params.captureBeyondViewport);

/** What a client sends to every tab that it meets. Refused, it would leave the tab broken for that client. */
export const isSetup = (method: string): boolean => SETUP.test(method);

export const installsLibrary = (method: string, { expression, returnByValue }: Params): boolean =>
  method === 'Runtime.evaluate' &&
  !returnByValue &&
  typeof expression === 'string' &&
  expression.length > SHORTEST_LIBRARY_SCRIPT;
