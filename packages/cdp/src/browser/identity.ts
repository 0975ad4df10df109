import { release } from 'node:os';
import type { Protocol } from 'puppeteer-core';

type Hints = Protocol.Emulation.UserAgentMetadata;
type Brand = Protocol.Emulation.UserAgentBrandVersion;

/** A user agent, with all else by which a browser names itself. */
export interface BrowserIdentity {
  userAgent: string;
  /** For `navigator.platform`. */
  platform?: string;
  /** Only browsers built on Chromium have client hints. */
  hints?: Hints;
}

/** The first that matches: the name in client hints, `navigator.platform`, and the version if the text has none. */
const SYSTEMS: [pattern: RegExp, name: string, platform: string, version: string][] = [
  [/Windows/, 'Windows', 'Win32', '10.0.0'],
  [/Android ?([\d.]+)?/, 'Android', 'Linux armv81', '10.0.0'],
  [/iPhone/, 'iOS', 'iPhone', ''],
  [/iPad/, 'iOS', 'iPad', ''],
  // Every Mac's user agent says 10_15_7.
  [/Macintosh/, 'macOS', 'MacIntel', '15.0.0'],
  [/CrOS \S+ ([\d.]+)/, 'Chrome OS', 'Linux x86_64', ''],
  [/Linux|X11/, 'Linux', 'Linux x86_64', ''],
];

const VENDORS: [pattern: RegExp, brand: string][] = [
  [/\bEdgA?\/([\d.]+)/, 'Microsoft Edge'],
  [/\bOPR\/([\d.]+)/, 'Opera'],
  [/\bSamsungBrowser\/([\d.]+)/, 'Samsung Internet'],
  [/Chrome\/([\d.]+)/, 'Google Chrome'],
];

const majorOf = (version: string) => Number.parseInt(version, 10);
const padded = (version: string, parts: number) => [...version.split('.'), '0', '0', '0'].slice(0, parts).join('.');

/** Chromium adds a made-up brand to the list, and derives its name and the list's order from the major version. */
function brandsOf(chromium: string, vendor: Brand | undefined): Pick<Hints, 'brands' | 'fullVersionList'> {
  const major = majorOf(chromium);
  const mark = (offset: number) => ' (:-./);=?_'.charAt((major + offset) % 11);
  const madeUp = { brand: `Not${mark(0)}A${mark(1)}Brand`, version: ['8', '99', '24'][major % 3] ?? '' };
  const orders = vendor ? ['012', '021', '102', '120', '201', '210'] : ['01', '10'];
  const order = orders[major % orders.length] ?? '';
  const listed = [madeUp, { brand: 'Chromium', version: chromium }, ...(vendor ? [vendor] : [])]
    .map((brand, index) => ({ ...brand, place: Number(order[index]) }))
    .sort((a, b) => a.place - b.place);
  return {
    brands: listed.map(({ brand, version }) => ({ brand, version: String(majorOf(version)) })),
    fullVersionList: listed.map(({ brand, version }) => ({ brand, version: padded(version, 4) })),
  };
}

/** What the browser that has this user agent would say of itself. */
export function identityOf(userAgent: string): BrowserIdentity {
  const [pattern, name = 'Unknown', platform, usualVersion = ''] = SYSTEMS.find(([of]) => of.test(userAgent)) ?? [];
  const chromium = /Chrome\/(\d[\d.]*)/.exec(userAgent)?.[1];
  if (!chromium) return { userAgent, platform };
  const [vendor] = VENDORS.flatMap(([of, brand]) => {
    const version = of.exec(userAgent)?.[1];
    return version ? [{ brand, version }] : [];
  });
  const systemVersion = pattern?.exec(userAgent)?.[1];
  const isAndroid = name === 'Android';
  const mobile = /\bMobile\b/.test(userAgent);
  const hints = {
    ...brandsOf(chromium, vendor),
    fullVersion: padded(vendor?.version ?? chromium, 4),
    platform: name,
    platformVersion: systemVersion ? padded(systemVersion, 3) : usualVersion,
    architecture: isAndroid ? '' : /aarch64|arm/i.test(userAgent) ? 'arm' : 'x86',
    bitness: isAndroid ? '' : '64',
    model: /Android[^;)]*; (.+?)(?: Build\/|;|\) )/.exec(userAgent)?.[1] ?? '',
    mobile,
    wow64: userAgent.includes('WOW64'),
    formFactors: [mobile ? 'Mobile' : isAndroid ? 'Tablet' : 'Desktop'],
  };
  return { userAgent, platform, hints };
}

/** What a Chrome on this machine says of itself when it has a window. `product` is its answer to `--version`. */
export function ownIdentity(product: string): BrowserIdentity | undefined {
  const version = /\d+(\.\d+){3}/.exec(product)?.[0];
  if (!version) return undefined;
  const isMac = process.platform === 'darwin';
  const system = isMac ? 'Macintosh; Intel Mac OS X 10_15_7' : 'X11; Linux x86_64';
  const userAgent = `Mozilla/5.0 (${system}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/${majorOf(version)}.0.0.0 Safari/537.36`;
  const vendor = /^Google Chrome \d/m.test(product) ? { brand: 'Google Chrome', version } : undefined;
  // Darwin 24 is macOS 15, and Darwin 25 is macOS 26.
  const darwin = majorOf(release());
  const hints = {
    ...brandsOf(version, vendor),
    fullVersion: version,
    platform: isMac ? 'macOS' : 'Linux',
    platformVersion: isMac ? `${darwin < 25 ? darwin - 9 : darwin + 1}.0.0` : '',
    architecture: process.arch.startsWith('arm') ? 'arm' : 'x86',
    bitness: '64',
    model: '',
    mobile: false,
    wow64: false,
    formFactors: ['Desktop'],
  };
  return { userAgent, hints };
}

/** The languages of a browser in this locale, the most wanted first: `en-GB,en`. */
export function languagesOf(locale: string): string {
  const { baseName, language } = new Intl.Locale(locale);
  return [...new Set([baseName, language])].join();
}

/** A request's headers, with those hints that it has about the browser put right, or left out if there are none. */
export function withHints(headers: Protocol.Network.Headers, hints: Hints | undefined): Protocol.Network.Headers {
  const values: Record<string, string | boolean | (string | Brand)[] | undefined> = {
    '': hints?.brands,
    '-arch': hints?.architecture,
    '-bitness': hints?.bitness,
    '-form-factors': hints?.formFactors,
    '-full-version': hints?.fullVersion,
    '-full-version-list': hints?.fullVersionList,
    '-mobile': hints?.mobile,
    '-model': hints?.model,
    '-platform': hints?.platform,
    '-platform-version': hints?.platformVersion,
    '-wow64': hints?.wow64,
  };
  const written = (item: string | boolean | Brand): string => {
    if (typeof item === 'boolean') return `?${Number(item)}`;
    return typeof item === 'string' ? JSON.stringify(item) : `${written(item.brand)};v=${written(item.version)}`;
  };
  const entries = Object.entries(headers).flatMap(([name, value]): [string, string][] => {
    const hint = /^sec-ch-ua(.*)/.exec(name.toLowerCase())?.[1];
    if (hint === undefined) return [[name, value]];
    const right = values[hint];
    return right === undefined ? [] : [[name, [right].flat().map(written).join(', ')]];
  });
  return Object.fromEntries(entries);
}
