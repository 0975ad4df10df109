import { resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { readProxyAddress } from '@wheelhouse/base';
import { configFilePath, readConfigFile, type ConfigFile } from '@wheelhouse/server';
import { findChrome, ownCommand } from '@wheelhouse/setup';
import { BROWSER_FLAGS, flagOf } from '../options.ts';
import type { BrowserChoice } from './mcp.ts';

/** A client starts its servers in a folder and an environment of its own, so every path is spelled out. Keys are not. */
export async function printMcpConfig(settings: ConfigFile, { headed, profile }: BrowserChoice): Promise<void> {
  const { AllowPrivate, UploadDir, DataDir, Chrome, Approvals } = settings;
  const browser = await browserFlags(settings);
  const [command, cli] = ownCommand();
  const args = [
    cli,
    'mcp',
    ...(AllowPrivate ? ['--allow-private'] : []),
    ...(UploadDir ? ['--upload-dir', resolve(UploadDir)] : []),
    ...(Approvals ? ['--approvals', Approvals] : []),
    ...(profile ? ['--profile', profile] : []),
    ...(headed ? ['--headed'] : []),
    ...browser.args,
  ];
  const paths = {
    WHEELHOUSE_CONFIG: configFilePath(),
    WHEELHOUSE_DATA_DIR: DataDir,
    WHEELHOUSE_CACHE_DIR: process.env.WHEELHOUSE_CACHE_DIR,
    WHEELHOUSE_CHROME: Chrome && (findChrome(Chrome) ?? Chrome),
  };
  const env = Object.fromEntries(
    Object.entries(paths).flatMap(([name, path]) => (path ? [[name, resolve(path)]] : [])),
  );
  console.log(
    JSON.stringify({ mcpServers: { wheelhouse: { command, args, env: { ...env, ...browser.env } } } }, undefined, 2),
  );
}

/** Leaves out what the server will read from the configuration file itself. */
async function browserFlags(settings: ConfigFile): Promise<{ args: string[]; env: Record<string, string> }> {
  const file = await readConfigFile();
  const args: string[] = [];
  const env: Record<string, string> = {};
  for (const name of Object.keys(BROWSER_FLAGS) as (keyof typeof BROWSER_FLAGS)[]) {
    const value = settings[name];
    const text = Array.isArray(value) ? value.join() : value;
    if (typeof text !== 'string') continue;
    const proxy = name === 'Proxy' ? readProxyAddress(text) : undefined;
    if (name === 'TrustedCertificates') args.push(flagOf(name), resolve(text));
    else if (isDeepStrictEqual(value, file[name])) continue;
    else if (proxy?.username || proxy?.password) {
      env.WHEELHOUSE_PROXY = `${proxy.protocol}://USERNAME:PASSWORD@${proxy.host}:${proxy.port}`;
      console.error("Put the proxy's credentials in place of USERNAME and PASSWORD.");
    } else args.push(flagOf(name), text);
  }
  return { args, env };
}
