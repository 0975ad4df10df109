// Four self-hosted applications, each started afresh on loopback with a little data, and told to call nobody.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { withCleanup, type Defer } from '@wheelhouse/base';
import pRetry from 'p-retry';
import { listen, temporaryFolder } from '../measuring/bench.ts';

export interface Application {
  url: string;
  /** Reads what it has stored, without the browser. */
  read(what: string): string | Promise<string>;
}

export const PASSWORD = 'lighthouse-keeper-7';

export const OFFICE = `== Hours ==\nWe open at 9:00 and close at 17:00.\n\n== Post ==\nParcels go to the side door.\n\n Room 12\n   Second floor`;
export const NOTES = `# Release\n\nDate: 3 March\n\n\n## Steps\n\n- Tag\n  - Sign the tag\n- Publish\n`;

type Setting = { cwd?: string; env?: Record<string, string> };

const run = ([command = '', ...args]: string[], { cwd, env }: Setting = {}, input?: string) =>
  execFileSync(command, args, { cwd, env: { ...process.env, ...env }, input, encoding: 'utf8', stdio: 'pipe' });

function write(path: string, text: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

const freeAddress = async () => new URL(await withCleanup((defer) => listen(defer, createServer())));

async function serve(defer: Defer, url: URL, [command = '', ...args]: string[], { cwd, env }: Setting): Promise<void> {
  const child = spawn(command, args, { cwd, env: { ...process.env, ...env }, stdio: 'ignore', detached: true });
  await once(child, 'spawn');
  const exited = once(child, 'exit');
  defer(() => (child.pid && process.kill(-child.pid, 'SIGKILL'), exited));
  await pRetry(() => fetch(url), { retries: 300, factor: 1, minTimeout: 300 });
}

/** Debian's mediawiki, php-cli and php-sqlite3. `read` takes SQL. */
async function mediawiki(defer: Defer): Promise<Application> {
  const [folder, url] = [temporaryFolder(defer), await freeAddress()];
  const settings = join(folder, 'LocalSettings.php');
  const setting = { cwd: '/usr/share/mediawiki', env: { MW_CONFIG_FILE: settings, PHP_CLI_SERVER_WORKERS: '2' } };
  const where = ['--dbtype=sqlite', `--dbpath=${folder}`, `--confpath=${folder}`, `--server=${url.origin}`];
  const extensions = '--extensions=WikiEditor';
  run(
    [
      'php',
      'maintenance/install.php',
      ...where,
      extensions,
      '--scriptpath=',
      `--pass=${PASSWORD}`,
      'Handbook',
      'Admin',
    ],
    setting,
  );
  run(['php', 'maintenance/edit.php', 'Office'], setting, OFFICE);
  run(['php', 'maintenance/edit.php', 'Parking'], setting, 'Visitors park behind the [[Office]].');
  await serve(defer, url, ['php', '-S', url.host], setting);
  return { url: url.href, read: (sql) => run(['sqlite3', join(folder, 'my_wiki.sqlite'), sql]) };
}

const REDMINE_DATA = `
  admin = User.find(1)
  admin.update!(password: '${PASSWORD}', must_change_passwd: false)
  project = Project.create!(name: 'Web shop', identifier: 'shop')
  Member.create!(project: project, user: admin, roles: [Role.givable.first])
  priorities = IssuePriority.active.to_a
  40.times do |n|
    priority = priorities.find { |one| one.name == (n % 13 == 2 ? 'Urgent' : n.even? ? 'Normal' : 'Low') }
    subject = "#{%w[Basket Search Checkout Invoice Login][n % 5]} #{%w[is\\ slow fails needs\\ text looks\\ wrong][n % 4]} (#{n + 1})"
    Issue.create!(project: project, tracker: Tracker.first, author: admin, priority: priority, subject: subject)
  end`;

/** Debian's redmine-sqlite and puma. `read` takes SQL. */
async function redmine(defer: Defer): Promise<Application> {
  const [database, url] = [join(temporaryFolder(defer), 'redmine.sqlite'), await freeAddress()];
  copyFileSync('/var/lib/dbconfig-common/sqlite3/redmine/instances/default/redmine_default', database);
  const env = { RAILS_ENV: 'production', REDMINE_INSTANCE: 'default', DATABASE_URL: `sqlite3:${database}` };
  const setting = { cwd: '/usr/share/redmine', env };
  run(['ruby', 'bin/rails', 'runner', REDMINE_DATA], setting);
  await serve(defer, url, ['puma', '--bind', `tcp://${url.host}`], setting);
  return { url: url.href, read: (sql) => run(['sqlite3', database, sql]) };
}

/** conda-forge's syncthing. `read` takes a path of its REST API. */
async function syncthing(defer: Defer): Promise<Application> {
  const [folder, url] = [temporaryFolder(defer), await freeAddress()];
  const setting = { env: { HOME: folder, STHOMEDIR: folder, STGUIAPIKEY: PASSWORD } };
  const off = ['globalAnnounceEnabled', 'localAnnounceEnabled', 'relaysEnabled', 'natEnabled', 'crashReportingEnabled'];
  const folders = ['Archive', 'Invoices'].map(
    (name) => `<folder id="${name.toLowerCase()}" label="${name}" path="~/${name}" type="sendreceive"/>`,
  );
  const options = `<listenAddress>tcp://127.0.0.1:0</listenAddress><urAccepted>-1</urAccepted>${off.map((name) => `<${name}>false</${name}>`).join('')}`;
  write(
    join(folder, 'config.xml'),
    `<configuration version="51">${folders.join('')}<options>${options}</options></configuration>`,
  );
  await serve(
    defer,
    url,
    ['syncthing', 'serve', '--no-browser', '--no-upgrade', `--gui-address=${url.origin}`],
    setting,
  );
  const read = async (path: string) => (await fetch(new URL(path, url), { headers: { 'x-api-key': PASSWORD } })).text();
  return { url: url.href, read };
}

/** conda-forge's code-server. `read` takes a file's path, and gives nothing for one that is missing. */
async function codeServer(defer: Defer): Promise<Application> {
  const [folder, url] = [temporaryFolder(defer), await freeAddress()];
  write(join(folder, 'project/notes.md'), NOTES);
  write(join(folder, 'project/docs/draft.txt'), 'A draft\n');
  const quiet = ['--disable-telemetry', '--disable-update-check', '--disable-workspace-trust'];
  const command = [
    'code-server',
    '--auth=none',
    `--bind-addr=${url.host}`,
    `--user-data-dir=${folder}`,
    ...quiet,
    'project',
  ];
  await serve(defer, url, command, { cwd: folder, env: { HOME: folder, EXTENSIONS_GALLERY: '{}' } });
  return { url: url.href, read: (path) => readFile(join(folder, path), 'utf8').catch(() => '') };
}

export const SERVERS = { MediaWiki: mediawiki, Redmine: redmine, Syncthing: syncthing, 'code-server': codeServer };
