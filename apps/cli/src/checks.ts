import type { DraftFault } from '#hub/apply';
import type { HubClient } from './hub-client.js';

/** What the hub would refuse in these bodies. It changes nothing. */
export const check = (hub: HubClient, drafts: readonly { kind: string; body: unknown }[]): Promise<DraftFault[]> =>
  hub.call('POST', '/api/checks', { body: drafts });

/** A message that quotes a query ends in the marks under its fault. */
export const sentence = (text: string): string => (/[.?!^]$/.test(text) ? text : `${text}.`);
