import { build } from 'rolldown';

/** Bundles one program that runs outside the server's process into the calling workspace's `dist/assets`. */
export function bundleAsset(input, name, { platform = 'browser', external = [], transform, ...output } = {}) {
  return build({
    input,
    platform,
    external,
    transform,
    output: { file: `dist/assets/${name}`, codeSplitting: false, ...output },
  });
}
