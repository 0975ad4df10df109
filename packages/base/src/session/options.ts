import { z } from 'zod';
import { hostsSchema, urlSchema, viewportSchema } from '../browser/shapes.ts';
import { approvalsSchema, approversSchema } from '../control/approvals.ts';
import { autoGrantSchema } from '../control/floor.ts';
import { namedObject } from '../schemas.ts';
import { authSchema } from '../secrets/auth.ts';
import { contextSchema } from '../secrets/secrets.ts';
import { browserSettingsSchema, type ProxySetting } from './browser-settings.ts';

/** In lower case, since some file systems ignore it. */
export const profileNameSchema = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[a-z\d][\w.@-]{0,99}$/, 'expected up to 100 letters, digits, dots, dashes, underscores and @');

export const storedProfileSchema = namedObject('StoredProfile', { Name: z.string(), InUse: z.boolean() });
export type StoredProfile = z.infer<typeof storedProfileSchema>;

/** What a session's creator chooses. */
export const sessionOptionsSchema = z.strictObject({
  StartUrl: urlSchema.optional(),
  Viewport: viewportSchema.optional(),
  AllowedDomains: hostsSchema,
  BlockedDomains: hostsSchema,
  StrictNetwork: z.boolean().optional(),
  PrivateHosts: hostsSchema,
  /** Keeps cookies and storage under this name, for later sessions. */
  Profile: profileNameSchema.optional(),
  ...browserSettingsSchema.shape,
  Auth: authSchema.optional(),
  /** Values that the agent types by label, such as `{{creds.password}}`, and never sees. */
  Context: contextSchema.optional(),
  /** Where they may be typed. Default: the host of `StartUrl`. */
  ContextDomains: hostsSchema,
  AutoGrant: autoGrantSchema.optional(),
  /** Default: `goals`. */
  Approvals: approvalsSchema.optional(),
  /** Default: `facilitators`. */
  Approvers: approversSchema.optional(),
});
export type SessionOptions = z.infer<typeof sessionOptionsSchema>;

/** What the operator chooses, for every session of an engine. */
export interface HostOptions {
  /** Lets pages reach loopback and private addresses. Link-local ones stay refused. */
  AllowPrivate?: boolean;
  /** For a developer's own tools: a loopback address may be opened on purpose, though not by a public page. */
  AllowLoopbackOnPurpose?: boolean;
  /** The only folder on this machine from which `browser_Upload` reads. */
  UploadDir?: string;
  /** Each session's downloads are kept in a folder of this one, named by its id. Unset: deleted when it ends. */
  DownloadsDir?: string;
  /** Where named profiles are kept. Default: `profiles` in the data folder. */
  ProfilesDir?: string;
  /** A PEM file of further authorities, such as a company's, that a Chrome on this machine trusts. */
  TrustedCertificates?: string;
}

/** A driver gets `Context` only as `Secrets`. */
export interface BrowserOptions extends Omit<SessionOptions, 'Context'>, HostOptions {
  /** The operator's, for a session with no `Proxy`. Unlike that, it may be at a private address. */
  DefaultProxy?: ProxySetting;
  /** How long a site may take to answer. Default: 20 s. */
  NavigationTimeoutMs?: number;
  /** How long an action waits for its target. Default: 2.5 s. */
  ActionTimeoutMs?: number;
  /** Ports of this machine that no page may reach, such as the gateway's. Read at each connection. */
  ReservedPorts?: ReadonlySet<number>;
}
