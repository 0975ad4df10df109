import { z } from 'zod';

const text = z.string().trim().min(1).optional();

/** Every driver's `Configuration` takes this. It counts where the provider has `NativeAIControl`. */
export const harnessSettingsSchema = z.strictObject({
  /** `Model` is `anthropic/ID`, `openai/ID`, `openai-compatible/ID` or another that Stagehand knows. */
  Stagehand: z.strictObject({ Model: text, ApiKey: text, BaseUrl: text }).optional(),
});
