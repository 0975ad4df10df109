import type {
  ConversationItem,
  RealtimeClientEvent,
  RealtimeServerEvent,
  RealtimeSessionCreateRequest,
} from 'openai/resources/realtime/realtime';

export type { ConversationItem, RealtimeClientEvent, RealtimeServerEvent };
export type SessionSettings = Omit<RealtimeSessionCreateRequest, 'type'>;
export type Send = (event: RealtimeClientEvent) => void;

/** An open Realtime connection: the SDK's `OpenAIRealtimeWS`, or anything else that carries its events. */
export interface RealtimeConnection {
  send(event: RealtimeClientEvent): void;
  on(name: 'event', listener: (event: RealtimeServerEvent) => void): unknown;
  off(name: 'event', listener: (event: RealtimeServerEvent) => void): unknown;
}

const OUR_PREFIX = 'wh_';

/** The service allows an id 32 characters. */
export const newID = (): string => OUR_PREFIX + crypto.randomUUID().replaceAll('-', '').slice(0, 28);
export const isOurs = (id: string | null | undefined): boolean => id?.startsWith(OUR_PREFIX) ?? false;
