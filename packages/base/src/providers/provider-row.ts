import { z } from 'zod';
import { controlModeSchema, type RemoteBrowserControlMode } from '../control/modes.ts';
import { WheelhouseError } from '../errors/errors.ts';
import { parseInput } from '../parsing/parse-input.ts';
import { featuresSchema, type RemoteBrowserFeatures } from './features.ts';

const objectOrJson = z.union([z.string(), z.record(z.string(), z.unknown())]);

export const providerDefinitionSchema = z.strictObject({
  ID: z.string().optional(),
  Name: z.string().trim().min(1),
  Description: z.string().optional(),
  ProviderType: z.enum(['SelfHost', 'Service']).optional(),
  DriverClass: z.string().trim().min(1).optional(),
  Status: z.enum(['Active', 'Disabled']).optional(),
  DefaultControlMode: controlModeSchema.optional(),
  SupportedFeatures: objectOrJson.optional(),
  Configuration: objectOrJson.optional(),
});

/** A new provider, or changes to the earlier one of the same name. Features that it leaves out stay as they were. */
export type ProviderDefinition = z.infer<typeof providerDefinitionSchema>;

export interface RemoteBrowserProvider {
  readonly ID: string;
  readonly Name: string;
  readonly Description: string;
  readonly ProviderType: 'SelfHost' | 'Service';
  readonly DriverClass: string;
  readonly Status: 'Active' | 'Disabled';
  readonly DefaultControlMode: RemoteBrowserControlMode;
  /** JSON. */
  readonly SupportedFeatures: string;
  readonly SupportedFeaturesObject: RemoteBrowserFeatures;
  /** JSON, which the driver interprets. */
  readonly Configuration: string;
}

export function toProviderRow(definition: ProviderDefinition, earlier?: RemoteBrowserProvider): RemoteBrowserProvider {
  const given = { ...earlier, ...parseInput(providerDefinitionSchema, definition, 'provider') };
  const Name = earlier?.Name ?? given.Name;
  if (!given.DriverClass) throw new WheelhouseError('bad-input', `Provider "${Name}" needs a DriverClass.`);
  const subject = `SupportedFeatures of provider "${Name}"`;
  const changed = parseInput(featuresSchema, readObject(given.SupportedFeatures, subject), subject);
  const features = { ...earlier?.SupportedFeaturesObject, ...changed };
  return {
    ID: given.ID ?? Name.toLowerCase().replace(/\s+/g, '-'),
    Name,
    Description: given.Description ?? '',
    ProviderType: given.ProviderType ?? 'Service',
    DriverClass: given.DriverClass,
    Status: given.Status ?? 'Active',
    DefaultControlMode: given.DefaultControlMode ?? 'AgentOnly',
    SupportedFeatures: JSON.stringify(features),
    SupportedFeaturesObject: features,
    Configuration: JSON.stringify(readObject(given.Configuration, `Configuration of provider "${Name}"`)),
  };
}

export function readObject(value: z.infer<typeof objectOrJson> | undefined, subject: string): Record<string, unknown> {
  if (typeof value !== 'string') return value ?? {};
  try {
    return z.record(z.string(), z.unknown()).parse(JSON.parse(value || '{}'));
  } catch (error) {
    // The text may hold a key, and JSON.parse quotes what it failed on, so the message leaves it out.
    throw new WheelhouseError('bad-input', `${subject} must be a JSON object.`, { cause: error });
  }
}
