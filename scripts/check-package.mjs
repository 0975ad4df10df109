// Installs the package as its users do, from a tarball and from a git URL, and checks that each copy works.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, readFile, rm, symlink, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';

const STEP_DEADLINE_MS = 10 * 60_000;
const TOKEN = 'token-for-the-package-check';

const root = join(import.meta.dirname, '..');
const { name, exports, peerDependencies = {} } = JSON.parse(await readFile(join(root, 'package.json'), 'utf8'));
const entryPoints = Object.keys(exports)
  .filter((path) => !path.endsWith('.json'))
  .map((path) => posix.join(name, path));
const scratch = await mkdtemp(join(tmpdir(), 'wheelhouse-package-'));

async function run(cwd, command, args, env = {}) {
  const options = { cwd, env: { ...process.env, ...env }, timeout: STEP_DEADLINE_MS };
  try {
    return (await promisify(execFile)(command, args, options)).stdout.trim();
  } catch (error) {
    throw new Error(`${error.message}\n${error.stdout ?? ''}`, { cause: error });
  }
}

async function tarball() {
  const printed = await run(root, 'npm', ['pack', '--pack-destination', scratch]);
  return join(scratch, printed.split('\n').at(-1));
}

/** A repository of the working tree, so that changes which are not yet committed are checked too. */
async function gitUrl() {
  const repository = join(scratch, 'repository.git');
  await run(scratch, 'git', ['init', '--bare', repository]);
  const git = [
    `--git-dir=${repository}`,
    `--work-tree=${root}`,
    '-c',
    'user.name=Check',
    '-c',
    'user.email=check@invalid',
  ];
  await run(root, 'git', [...git, 'add', '--all']);
  await run(root, 'git', [...git, 'commit', '--no-gpg-sign', '--no-verify', '--message=Check']);
  return `git+${pathToFileURL(repository).href}`;
}

/** Each value that an entry point exports when run must be declared, as something better than `any`, and no other. */
async function checkImports(project) {
  const listing = `console.log(JSON.stringify(Object.keys(await import(process.argv[1]))))`;
  const lines = ['type Typed<T> = 0 extends 1 & T ? never : true;'];
  for (const [index, entryPoint] of entryPoints.entries()) {
    const names = JSON.parse(await run(project, process.execPath, ['--input-type=module', '-e', listing, entryPoint]));
    assert.notEqual(names.length, 0, `${entryPoint} exports nothing.`);
    lines.push(`import * as entry${index} from '${entryPoint}';`);
    lines.push(...names.map((member) => `true satisfies Typed<typeof entry${index}.${member}>;`));
    const declared = `keyof typeof entry${index}`;
    lines.push(`((name: ${declared}): ${names.map((member) => `'${member}'`).join(' | ')} => name);`);
  }
  await writeFile(join(project, 'imports.mts'), lines.join('\n'));
  // Everything imports without the optional peers. Their types are needed only by those who use them.
  for (const peer of Object.keys(peerDependencies))
    await symlink(join(root, 'node_modules', peer), join(project, 'node_modules', peer));
  const compiler = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  // Node's own declarations are the one thing that a TypeScript project must bring.
  const nodeTypes = ['--typeRoots', join(root, 'node_modules/@types'), '--types', 'node'];
  const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2023', ...nodeTypes];
  await run(project, process.execPath, [compiler, ...flags, 'imports.mts']);
}

/** Runs in the installed project. It needs Chrome, the console and mediasoup. */
const USE_THE_SERVER = `
  import assert from 'node:assert/strict';
  import { SessionClient } from '${name}/client';
  const [url, token] = process.argv.slice(1);
  const post = async (path, body) => {
    const headers = { authorization: 'Bearer ' + token, 'content-type': 'application/json' };
    return (await fetch(url + path, { method: 'POST', headers, body: JSON.stringify(body) })).json();
  };
  const { SessionID, Links } = await post('/v1/sessions', {});
  assert.equal((await post('/v1/sessions/' + SessionID + '/tools/browser_Inspect', {})).Success, true);
  assert.match(await (await fetch(Links.Viewer)).text(), /<script/);
  const connection = await (await SessionClient.join(Links.Viewer)).connect();
  const { RouterRtpCapabilities } = await connection.call('openMedia');
  const { Consumer } = await connection.call('consumeMedia', { RtpCapabilities: RouterRtpCapabilities });
  assert.equal(Consumer.rtpParameters.codecs[0].mimeType, 'video/VP8');
  connection.close();
`;

async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

async function checkServe(project) {
  const env = { ...process.env, WHEELHOUSE_TOKEN: TOKEN, WHEELHOUSE_DATA_DIR: join(project, 'data') };
  const args = ['serve', '--port', String(await freePort())];
  const options = { cwd: project, env, timeout: STEP_DEADLINE_MS, stdio: ['ignore', 'pipe', 'inherit'] };
  const server = spawn(join(project, 'node_modules/.bin', name), args, options);
  const ended = once(server, 'close');
  try {
    const { value: line } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
    const url = /listening on (\S+)/.exec(line)?.[1];
    assert.ok(url, `serve did not start: ${line}`);
    await run(project, process.execPath, ['--input-type=module', '-e', USE_THE_SERVER, url, TOKEN]);
  } finally {
    server.kill();
    await ended;
  }
  assert.equal(server.exitCode, 0, 'serve did not stop cleanly.');
}

async function check(source) {
  const project = join(scratch, source.name);
  await mkdir(project);
  await run(project, 'npm', ['install', await source()]);
  await checkServe(project);
  await checkImports(project);
  console.log(`ok  installed from a ${source === tarball ? 'tarball' : 'git URL'}: serve, ${entryPoints.join(', ')}`);
}

const results = await Promise.allSettled([tarball, gitUrl].map(check));
await rm(scratch, { recursive: true, force: true });
for (const result of results) if (result.status === 'rejected') throw result.reason;
