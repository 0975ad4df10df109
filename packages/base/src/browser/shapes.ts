// The things that a browser has, as every layer above names them.
import { z } from 'zod';
import { namedObject } from '../schema-names.ts';

export const viewportSideSchema = z.int().min(200).max(4096);
export const viewportSchema = z.strictObject({ Width: viewportSideSchema, Height: viewportSideSchema });
export type Viewport = z.infer<typeof viewportSchema>;
export const DEFAULT_VIEWPORT: Viewport = { Width: 1280, Height: 720 };

export const urlSchema = z.string().trim().min(1).max(32_000);
export const hostsSchema = z.array(z.string().trim().min(1).max(2000)).max(10_000).optional();

/** In viewport pixels. */
export const rectangleSchema = namedObject('Rectangle', {
  X: z.number(),
  Y: z.number(),
  Width: z.number(),
  Height: z.number(),
});
export type Rectangle = z.infer<typeof rectangleSchema>;

export const pageDialogSchema = namedObject('PageDialog', {
  Kind: z.enum(['alert', 'confirm', 'prompt', 'beforeunload']),
  Message: z.string(),
  DefaultText: z.string().optional(),
});
export type PageDialog = z.infer<typeof pageDialogSchema>;

export const downloadSchema = namedObject('Download', {
  DownloadID: z.string(),
  FileName: z.string(),
  Url: z.string(),
  State: z.enum(['in-progress', 'completed', 'failed']),
  Bytes: z.number(),
});
export type Download = z.infer<typeof downloadSchema>;

export const openTabSchema = namedObject('OpenTab', {
  Tab: z.number(),
  Title: z.string(),
  Url: z.string(),
  Active: z.boolean(),
  Loading: z.boolean(),
});
export type OpenTab = z.infer<typeof openTabSchema>;
