import { looseName } from '@wheelhouse/base';
import { Fault } from '../faults.ts';
import { VENDORS, type ChosenModel, type Vendor } from './conversation.ts';

const DEFAULT_MODELS = { anthropic: 'claude-sonnet-5-6', openai: 'gpt-6.2-sol' } as const;

export class ModelConfig {
  /** Default: the vendor's SDK reads its own variable. */
  ApiKey?: string;
  BaseUrl?: string;

  constructor(
    /** `anthropic`, `openai` or `openai-compatible`. */
    public Vendor: string,
    public Model: string,
    /** `AnthropicLLM`, `OpenAILLM` or `OpenAICompatibleLLM`. It outranks `Vendor`. */
    public DriverClass?: string,
  ) {}
}

const variable = (name: string) => process.env[name]?.trim() || undefined;
/** Any of them lets the SDK sign in. */
const ANTHROPIC_CREDENTIALS = ['API_KEY', 'AUTH_TOKEN', 'PROFILE', 'FEDERATION_RULE_ID'];
const hasAnthropicKey = () => ANTHROPIC_CREDENTIALS.some((name) => variable(`ANTHROPIC_${name}`));
const vendorNamed = (name: string) =>
  VENDORS.find((vendor) => looseName(vendor) === looseName(name).replace(/llm$/, ''));

export const keyVariableOf = (vendor: Vendor): string =>
  vendor === 'anthropic' ? 'ANTHROPIC_API_KEY' : 'OPENAI_API_KEY';

/** The model to call, or a fault that says which variable to set. */
export function chooseModel(given: ModelConfig | string | undefined): ChosenModel {
  const written = given ?? variable('WHEELHOUSE_MODEL') ?? vendorWithKey();
  const config = typeof written === 'string' ? parseModel(written.trim()) : written;
  const vendor = vendorNamed(config.DriverClass ?? config.Vendor);
  const id = config.Model || (vendor && vendor !== 'openai-compatible' && DEFAULT_MODELS[vendor]);
  if (!vendor || !id) {
    const name = [config.DriverClass ?? config.Vendor, config.Model].filter(Boolean).join('/');
    const forms =
      "anthropic/ID, openai/ID or, with OPENAI_BASE_URL set to another vendor's server, openai-compatible/ID";
    throw new Fault('LLMError', `The model "${name}" is not known. Write it as ${forms}.`);
  }
  const chosen = { vendor, id, apiKey: config.ApiKey, baseURL: config.BaseUrl };
  const lack = (name: string) => new Fault('LLMError', `The model ${vendor}/${id} needs ${name}. Set it.`);
  if (vendor === 'openai-compatible') {
    if (!(chosen.baseURL ?? variable('OPENAI_BASE_URL'))) throw lack('OPENAI_BASE_URL');
    // A local server wants no key, but the SDK does. OpenAI's key never goes to an address given in code.
    return { ...chosen, apiKey: chosen.apiKey ?? (chosen.baseURL ? undefined : variable('OPENAI_API_KEY')) ?? 'none' };
  }
  if (chosen.apiKey ?? (vendor === 'anthropic' ? hasAnthropicKey() : variable('OPENAI_API_KEY'))) return chosen;
  throw lack(keyVariableOf(vendor));
}

function vendorWithKey(): Vendor {
  if (hasAnthropicKey()) return 'anthropic';
  if (variable('OPENAI_API_KEY')) return 'openai';
  throw new Fault(
    'LLMError',
    'No model is configured. Set ANTHROPIC_API_KEY or OPENAI_API_KEY; for another server, set OPENAI_BASE_URL and WHEELHOUSE_MODEL=openai-compatible/ID.',
  );
}

function parseModel(written: string): ModelConfig {
  if (written.startsWith('claude-')) return new ModelConfig('anthropic', written);
  if (written.startsWith('gpt-')) return new ModelConfig('openai', written);
  const [vendor = '', ...id] = written.split('/');
  return new ModelConfig(vendor, id.join('/'));
}
