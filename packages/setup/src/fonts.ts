import { ensureAptPackages, hasCommand, isRoot, printProgress, reasonOf, run, type Progress } from './system.ts';

/** A character of each, which the usual Latin fonts lack. */
const SAMPLES = { Chinese: '8bf4', Japanese: '3042', Korean: 'd55c', emoji: '1f680' };

const APT_PACKAGES = ['fontconfig', 'fonts-noto-cjk', 'fonts-noto-color-emoji'];
const INSTALL_COMMANDS = {
  'apt-get': `apt-get install -y ${APT_PACKAGES.join(' ')}`,
  dnf: 'dnf install -y google-noto-sans-cjk-fonts google-noto-color-emoji-fonts',
  pacman: 'pacman -S noto-fonts-cjk noto-fonts-emoji',
  apk: 'apk add font-noto-cjk font-noto-emoji',
};

/** What Chrome would draw as empty boxes. A Mac has fonts for all of it. */
export async function missingFonts(): Promise<string[]> {
  if (process.platform !== 'linux') return [];
  const missing = Object.entries(SAMPLES).map(async ([script, code]) =>
    (await run('fc-list', [`:charset=${code}`, 'family']).catch(() => '')).trim() ? [] : [script],
  );
  return (await Promise.all(missing)).flat();
}

export function fontsRemedy(): string {
  const command = Object.entries(INSTALL_COMMANDS).find(([manager]) => hasCommand(manager))?.[1];
  return command ? `Run: ${isRoot() ? '' : 'sudo '}${command}` : 'Install Noto Sans CJK and Noto Color Emoji.';
}

/** Never fails: without these fonts, only the picture suffers. */
export async function ensureFonts(progress: Progress = printProgress): Promise<void> {
  const missing = await missingFonts();
  if (missing.length === 0) return;
  const lack = `There are no fonts for ${missing.join(', ')}, which pages will show as boxes.`;
  if (!isRoot() || !hasCommand('apt-get')) return progress(`${lack} ${fontsRemedy()}`);
  await ensureAptPackages(APT_PACKAGES, progress).catch((error: unknown) => progress(`${lack} ${reasonOf(error)}`));
}
