// Runs in each document only while a person drives, in a world of its own.
import { watchClipboard } from './clipboard.ts';
import { watchDeeds } from './deeds.ts';
import { watchFocus } from './focus.ts';
import { holderApi, type HolderApi } from './holder-api.ts';
import { watchPickers } from './pickers.ts';
import { watchPointer } from './pointer.ts';
import { watchTitle } from './title.ts';

// The world outlasts a turn, and a popup's first document hands it on to the next.
const world = globalThis as { holder?: HolderApi };
world.holder?.stop();
world.holder = holderApi;

watchDeeds();
watchPickers();
watchClipboard();
watchPointer();
watchFocus();
watchTitle();
