import type { RemoteBrowserAction } from '../actions/actions.ts';
import type { Confirmation, ConfirmationAnswer, ControlChange, Floor, FloorHolder, Person } from '../control/floor.ts';
import type { GoalState } from '../goals/goal.ts';
import type { Role } from '../operations/roles.ts';
import type { Message } from '../results/message.ts';
import type { Rectangle } from '../results/report.ts';
import type { HolderMessage, PagePrompt } from './holder.ts';
import type { Viewport } from './options.ts';

export interface PageDialog {
  Kind: 'alert' | 'confirm' | 'prompt' | 'beforeunload';
  Message: string;
  DefaultText?: string;
}

export interface Download {
  DownloadID: string;
  FileName: string;
  Url: string;
  State: 'in-progress' | 'completed' | 'failed';
  Bytes: number;
}

/** A finished video of the session. Its id is also its file name. */
export interface Recording {
  RecordingID: string;
  StartedAt: number;
  Bytes: number;
}

export interface OpenTab {
  Tab: number;
  Title: string;
  Url: string;
  Active: boolean;
  Loading: boolean;
}

export interface Attendee extends Person {
  Role: Role;
}

/** What gives the page away, and so goes only to one person while the page is private to them. */
export type PageEvent =
  | { Type: 'page'; Url: string; Title: string; By: FloorHolder | 'Page' }
  | { Type: 'tabs'; Tabs: OpenTab[] }
  | { Type: 'dialog'; Dialog: PageDialog | null }
  | { Type: 'prompt'; Prompt: PagePrompt | null }
  | { Type: 'blocked'; Host: string; Reason: string }
  | { Type: 'download'; Download: Download }
  /** Where the agent is about to act, in viewport pixels. */
  | { Type: 'aim'; X: number; Y: number; Box?: Rectangle; Label: string }
  /** One thing that the holder did, such as `Clicked button "Sign in"`. It never holds a sensitive field's value. */
  | { Type: 'human-step'; Summary: string; Text?: string; Url?: string };

/** What a driver reports about its browser. */
export type DriverEvent =
  | Exclude<PageEvent, { Type: 'page' | 'download' | 'human-step' }>
  /** `Url` is an address that they opened. */
  | { Type: 'human-step'; Summary: Message; Url?: string }
  | { Type: 'page'; Url: string; Title: string }
  /** `Path` is where the completed file is on the server. It never enters the event stream. */
  | { Type: 'download'; Download: Download; Path?: string }
  | { Type: 'viewport'; Viewport: Viewport }
  | { Type: 'holder'; Message: HolderMessage }
  /** `Carryover` is for the driver that replaces this one. Only it can read that. */
  | { Type: 'lost'; Reason: string; Carryover?: unknown };

/** A `Summary` is worded for a model, and `Text` is the same for a person. Neither holds what was typed. */
export type SessionEventBody =
  | PageEvent
  | { Type: 'viewport'; Viewport: Viewport }
  /** `Who` is the person concerned, and `By` whoever decided for them. `Note` is for an agent that can act again. */
  | ({ Type: 'control'; Change: ControlChange; Who?: Person; By?: Person; Note?: string } & Floor)
  | { Type: 'presence'; Person: Attendee; Present: boolean }
  | { Type: 'tool'; Name: string; Success: boolean; Summary: string; Text?: string; DurationMs: number }
  /** An action of a goal or of the host. That of a tool is told as a `tool` event. */
  | { Type: 'action'; Kind: RemoteBrowserAction['Kind']; Success: boolean; Summary: string; Text?: string }
  | { Type: 'goal'; Change: 'started' | 'progress' | 'paused' | 'resumed' | 'ended'; Goal: GoalState }
  /** Without an `Answer`, it has just been asked. */
  | { Type: 'confirmation'; Confirmation: Confirmation; Answer?: ConfirmationAnswer }
  /** The labels that the agent may now type. */
  | { Type: 'context'; Labels: string[] }
  /** A line of the conversation with a voice agent. `Speaker` is null for the agent. */
  | { Type: 'speech'; Speaker: Person | null; Text: string }
  | { Type: 'refused'; Operation: string; Reason: string; Who?: Person }
  /** A person's token, or a role's link, was voided. A link's id is its role in lower case. */
  | { Type: 'removed'; ParticipantID: string; By?: Person }
  /** The browser was lost. Another is being started at its last address, with its cookies, and then has been. */
  | { Type: 'relaunch'; State: 'starting' | 'ready'; Reason: string }
  /** Without `By`, it ended by itself, such as at its size limit. */
  | { Type: 'recording'; On: boolean; By?: Person }
  | { Type: 'ended'; Reason: string };

/** Numbered from 1, without gaps, so that a client can resume after the last one it saw. */
export type SessionEvent = SessionEventBody & { Sequence: number; At: number };
export type SessionEventListener = (event: SessionEvent) => void;

/** For one person alone, outside the numbered stream. */
export type PersonalMessage = { Type: 'holder'; Message: HolderMessage } | { Type: 'private-event'; Event: PageEvent };
