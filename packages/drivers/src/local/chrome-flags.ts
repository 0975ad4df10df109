const DISABLED_FEATURES = [
  // Services of Google's, which a session must not call on its own.
  'AutofillServerCommunication',
  'CertificateTransparencyComponentUpdater',
  'MediaRouter',
  'NetworkTimeServiceQuerying',
  'OptimizationHints',
  'Translate',
  'AimEnabled',
  'PreconnectToSearch',
  // Parts of the browser's own window, each of which would start a process that nobody sees.
  'InitialWebUI',
  'WebUIOmniboxPopup',
  'WebUIOmniboxAimPopup',
  'WebUIReloadButton',
  'GlobalMediaControls',
  'LensOverlay',
  // A page that is frozen or prepared out of sight would come and go without the events that we follow.
  'BackForwardCache',
  'Prerender2',
  // It would retry an address that the agent gave as http with https.
  'HttpsUpgrades',
  'HttpsFirstBalancedModeAutoEnable',
  // These hold a page's tasks back until the frame after an input or a navigation.
  'DeferRendererTasksAfterInput',
  'PaintHolding',
  // It builds a new frame and compositor for each page of a site, which adds a third to a short load.
  'RenderDocument',
];

/** Chrome refuses this port without asking the proxy. */
const NOWHERE = 'https://nowhere.invalid:1';

export const PREFERENCES = {
  // A PDF is saved like any download, since nothing can read the built-in viewer.
  plugins: { always_open_pdf_externally: true },
  credentials_enable_service: false,
  autofill: { profile_enabled: false, credit_card_enabled: false },
  net: { network_prediction_options: 2 },
  webrtc: { ip_handling_policy: 'disable_non_proxied_udp' },
  safebrowsing: { enabled: false },
  signin: { allowed: false, allowed_on_next_startup: false },
};

export function chromeFlags(profileDir: string, proxyPort: number, headed: boolean): string[] {
  return [
    '--remote-debugging-pipe',
    `--user-data-dir=${profileDir}`,
    // Everything goes through the proxy, loopback included, and nothing is looked up or sent beside it.
    `--proxy-server=socks5://127.0.0.1:${proxyPort}`,
    '--proxy-bypass-list=<-loopback>',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    '--webrtc-ip-handling-policy=disable_non_proxied_udp',
    '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
    '--disable-quic',
    // No switch turns these services off, and their calls would pass for the page's.
    `--gaia-url=${NOWHERE}`,
    `--gcm-checkin-url=${NOWHERE}`,
    `--component-updater=url-source=${NOWHERE}`,
    `--disable-features=${DISABLED_FEATURES.join()}`,
    // A screenshot takes the next frame, without first waiting for one more to be shown.
    '--enable-features=CDPScreenshotNewSurface',
    '--allow-pre-commit-input',
    '--disable-auto-reload',
    '--disable-background-networking',
    '--disable-background-timer-throttling',
    '--disable-backgrounding-occluded-windows',
    '--disable-breakpad',
    '--disable-component-extensions-with-background-pages',
    '--disable-component-update',
    '--disable-default-apps',
    '--disable-dev-shm-usage',
    '--disable-extensions',
    '--disable-field-trial-config',
    '--disable-hang-monitor',
    '--disable-ipc-flooding-protection',
    '--disable-prompt-on-repost',
    '--disable-renderer-backgrounding',
    '--disable-search-engine-choice-screen',
    '--disable-smooth-scrolling',
    '--disable-sync',
    '--deny-permission-prompts',
    '--force-color-profile=srgb',
    '--no-default-browser-check',
    '--no-first-run',
    '--password-store=basic',
    '--use-mock-keychain',
    ...(headed
      ? []
      : [
          '--headless',
          '--mute-audio',
          '--window-size=1280,720',
          '--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4',
        ]),
    // The sandbox cannot run as root.
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
    'about:blank',
  ];
}
