import { createRequire } from 'node:module';
import { KEY_VARIABLES, readObject, type ProviderDefinition } from '@wheelhouse/base';

function isInstalled(name: string): boolean {
  try {
    return createRequire(import.meta.url).resolve(name) !== '';
  } catch {
    return false;
  }
}

/** The host's providers, after what this machine changes in the built-in ones. Whatever the host says outranks it. */
export function withActivation(chosen: readonly ProviderDefinition[]): ProviderDefinition[] {
  const hasOwnKey = (name: string) =>
    chosen.some(
      ({ Name, Configuration }) =>
        Name.trim().toLowerCase() === name.toLowerCase() &&
        Object.keys(readObject(Configuration, `Configuration of provider "${name}"`)).some((key) =>
          /^api_?key$/i.test(key),
        ),
    );
  const active = Object.entries(KEY_VARIABLES).filter(
    ([name, variable]) => process.env[variable]?.trim() || hasOwnKey(name),
  );
  const activated = active.map(([Name]): ProviderDefinition => {
    const hasHarness = Name === 'Browserbase' && isInstalled('@browserbasehq/stagehand');
    return { Name, Status: 'Active', ...(hasHarness && { SupportedFeatures: { NativeAIControl: true } }) };
  });
  return [...activated, ...chosen];
}
