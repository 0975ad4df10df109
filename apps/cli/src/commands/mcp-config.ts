import { resolve } from 'node:path';
import { configFilePath, type ConfigFile } from '@wheelhouse/server';
import { findChrome, ownCommand } from '@wheelhouse/setup';
import type { BrowserChoice } from './mcp.ts';

/** A client starts its servers in a folder and an environment of its own, so every path is spelled out. Keys are not. */
export function printMcpConfig(
  { AllowPrivate, UploadDir, DataDir, Chrome, Approvals }: ConfigFile,
  { headed, profile }: BrowserChoice,
): void {
  const [command, cli] = ownCommand();
  const args = [
    cli,
    'mcp',
    ...(AllowPrivate ? ['--allow-private'] : []),
    ...(UploadDir ? ['--upload-dir', resolve(UploadDir)] : []),
    ...(Approvals ? ['--approvals', Approvals] : []),
    ...(profile ? ['--profile', profile] : []),
    ...(headed ? ['--headed'] : []),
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
  console.log(JSON.stringify({ mcpServers: { wheelhouse: { command, args, env } } }, undefined, 2));
}
