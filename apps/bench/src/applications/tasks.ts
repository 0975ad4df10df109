import { NOTES, OFFICE, PASSWORD, type Application, type SERVERS } from './servers.ts';

export interface Task {
  application: keyof typeof SERVERS;
  /** All that the model is told, beside the address. */
  goal: string;
  /** What the application must hold afterwards, by what to read of it. */
  effects: Record<string, string | RegExp>;
}

const signIn = (name: string) => `Sign in as ${name} with the password ${PASSWORD}.`;

export const TASKS: Record<string, Task> = {
  'Edit a page': {
    application: 'MediaWiki',
    goal: `${signIn('Admin')} On the page "Office", change the opening time to 8:30 and nothing else. Save it as a minor edit with the summary "New hours".`,
    effects: {
      'select old_text from text order by old_id desc limit 1': `${OFFICE.replace('9:00', '8:30')}\n`,
      'select rev_minor_edit from revision order by rev_id desc limit 1': '1\n',
      'select comment_text from comment': /New hours/,
    },
  },
  'Move a page, and set a time zone': {
    application: 'MediaWiki',
    goal: `${signIn('Admin')} Rename the page "Parking" to "Car park" without leaving a redirect. Then set your time zone to Europe/Paris.`,
    effects: {
      "select page_title from page where page_title like '%park%'": 'Car_park\n',
      "select up_value from user_properties where up_property = 'timecorrection'": /Europe\/Paris/,
    },
  },
  'File a feature': {
    application: 'Redmine',
    goal: `${signIn('admin')} In the project "Web shop", file a Feature "Gift cards" with the description "Sell them by post.", the priority High and the due date 30 June 2040, and assign it to yourself.`,
    effects: {
      "select t.name, issues.description, e.name, due_date, assigned_to_id from issues join trackers t on t.id = tracker_id join enumerations e on e.id = priority_id where subject = 'Gift cards'":
        'Feature|Sell them by post.|High|2040-06-30|1\n',
    },
  },
  'Close what is urgent': {
    application: 'Redmine',
    goal: `${signIn('admin')} In the project "Web shop", set every issue whose priority is Urgent to Closed, and no other.`,
    effects: {
      "select group_concat(issues.id) from issues join issue_statuses s on s.id = status_id where s.name = 'Closed'":
        '3,16,29\n',
    },
  },
  'Add a folder': {
    application: 'Syncthing',
    goal: 'Add a folder with the label "Photos", the id "photos" and the path ~/Photos, with trash can versioning that cleans out after 30 days, and a full rescan every 600 seconds.',
    effects: {
      '/rest/config/folders/photos':
        /"label": "Photos"[^]*\/Photos"[^]*"rescanIntervalS": 600,[^]*"type": "trashcan"[^]*"cleanoutDays": "30"/,
    },
  },
  'Change settings, and pause a folder': {
    application: 'Syncthing',
    goal: 'Name this device "Studio" and limit its incoming rate to 500 KiB/s. Then pause the folder "Archive", and no other.',
    effects: {
      '/rest/config/devices': /"name": "Studio"/,
      '/rest/config/options': /"maxRecvKbps": 500,/,
      '/rest/config/folders/archive': /"paused": true/,
      '/rest/config/folders/invoices': /"paused": false/,
    },
  },
  'Edit a file': {
    application: 'code-server',
    goal: 'In notes.md, change the date to 10 March and add the item "- Announce" after the last one. Change nothing else, and save it.',
    effects: { 'project/notes.md': `${NOTES.replace('3 March', '10 March')}- Announce\n` },
  },
  'Rename a file, and change a setting': {
    application: 'code-server',
    goal: 'Rename docs/draft.txt to plan.txt. Then set "Editor: Tab Size" to 2 in the user settings.',
    effects: {
      'project/docs/plan.txt': 'A draft\n',
      'project/docs/draft.txt': '',
      'User/settings.json': /"editor.tabSize": 2\b/,
    },
  },
};

/** What the application should hold and does not. */
export async function missingEffects({ effects }: Task, application: Application): Promise<string[]> {
  const faults = Object.entries(effects).map(async ([what, expected]) => {
    const held = await application.read(what);
    const isRight = typeof expected === 'string' ? held === expected : expected.test(held);
    return isRight ? [] : [`${what} gave ${JSON.stringify(held.slice(0, 300))}`];
  });
  return (await Promise.all(faults)).flat();
}
