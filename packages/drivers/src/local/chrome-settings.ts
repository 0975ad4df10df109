import type { X509Certificate } from 'node:crypto';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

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

const PREFERENCES = {
  // Chrome would start this machine's mail program without asking.
  policy: { url_blocklist: ['mailto:*'] },
  credentials_enable_service: false,
  // It sends Google a hash of each name and password that signs in.
  profile: { password_manager_leak_detection: false },
  // Chrome fetches a dictionary for each language that is listed, even with spelling off.
  browser: { enable_spellchecking: false },
  spellcheck: { dictionaries: [], dictionary: '' },
  // These ask Google about a page that failed to load, and about what is typed in a headed window's address bar.
  alternate_error_pages: { enabled: false },
  search: { suggest_enabled: false },
  history: { saving_disabled: true },
  autofill: { profile_enabled: false, credit_card_enabled: false },
  net: { network_prediction_options: 2 },
  webrtc: { ip_handling_policy: 'disable_non_proxied_udp' },
  safebrowsing: { enabled: false },
  signin: { allowed: false, allowed_on_next_startup: false },
};

/** Where Chrome would keep addresses, titles and the state of forms, and so whatever was typed. */
const UNWANTED_FILES = ['Default/History', 'Default/Favicons', 'Default/Top Sites'];
const UNWANTED_FOLDERS = [
  'Default/Sessions',
  'Default/Sessions_Encrypted',
  'Default/Cache',
  'Default/Code Cache',
  'segmentation_platform',
];
/** No download starts without this folder. Chrome puts their addresses in it only while it has a History. */
const DOWNLOAD_RECORDS = 'Default/shared_proto_db';

/**
 * No setting stops all of that writing, so a folder takes the place of each file, and a file that of each folder.
 * Chrome then does without them. This also clears what an earlier release left in a named profile.
 */
export async function prepareProfile(profileDir: string, authorities: readonly X509Certificate[]): Promise<void> {
  const at = (name: string) => join(profileDir, name);
  const journals = UNWANTED_FILES.flatMap((name) => [`${name}-journal`, `${name}-wal`]);
  const stale = [...UNWANTED_FILES, ...journals, ...UNWANTED_FOLDERS, DOWNLOAD_RECORDS];
  await Promise.all([
    mkdir(at('Default'), { recursive: true }),
    ...stale.map((name) => rm(at(name), { recursive: true, force: true })),
  ]);
  // Chrome checks a chain that ends in one of these like any other. The plain `ca_certificates` list would be
  // replaced by a managed machine's CACertificates policy. This one needs a constraint, so it gets one that all meet.
  const certificates = {
    ca_certificates_with_constraints: authorities.map(({ raw }) => ({
      certificate: raw.toString('base64'),
      constraints: { permitted_cidrs: ['0.0.0.0/0', '::/0'] },
    })),
  };
  await Promise.all([
    writeFile(at('Default/Preferences'), JSON.stringify({ ...PREFERENCES, certificates })),
    ...UNWANTED_FILES.map((name) => mkdir(at(name))),
    ...UNWANTED_FOLDERS.map((name) => writeFile(at(name), '')),
  ]);
}

export interface Presentation {
  headed: boolean;
  /** Only a flag reaches the requests for some workers' scripts. */
  userAgent: string | undefined;
  languages: string | undefined;
}

export function chromeFlags(
  profileDir: string,
  cacheDir: string,
  ports: { plainHttp: number; other: number },
  { headed, userAgent, languages }: Presentation,
): string[] {
  return [
    '--remote-debugging-pipe',
    `--user-data-dir=${profileDir}`,
    // It holds pages that repeat what was typed, so it goes with the session. With none, Back to a sent form would fail.
    `--disk-cache-dir=${cacheDir}`,
    // A headed Chrome would complain of the files that it cannot open.
    '--noerrdialogs',
    // Everything goes through the proxy, loopback included, and nothing is looked up or sent beside it.
    `--proxy-server=http=socks5://127.0.0.1:${ports.plainHttp};socks=socks5://127.0.0.1:${ports.other}`,
    '--proxy-bypass-list=<-loopback>',
    '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    '--webrtc-ip-handling-policy=disable_non_proxied_udp',
    '--force-webrtc-ip-handling-policy=disable_non_proxied_udp',
    '--disable-quic',
    // No switch turns these services off, and their requests would be mistaken for the page's.
    `--gaia-url=${NOWHERE}`,
    `--gcm-checkin-url=${NOWHERE}`,
    `--component-updater=url-source=${NOWHERE}`,
    `--disable-features=${DISABLED_FEATURES.join()}`,
    // A screenshot takes the next frame, without first waiting for one more to be shown.
    '--enable-features=CDPScreenshotNewSurface',
    // People sign in through this browser, and sites turn away one that has `navigator.webdriver`.
    '--disable-blink-features=AutomationControlled',
    ...(userAgent ? [`--user-agent=${userAgent}`] : []),
    ...(languages ? [`--accept-lang=${languages}`] : []),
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
