// The owner's primary key can be replaced through the API. So `management-api` keeps the present one in a file, where
// the command line finds it.
import { readIfPresent, type Settings } from '#platform/settings';
import type { Secrets } from './secrets.js';

export const OWNER_KEY_FILE = 'owner-key';

export const readOwnerKey = (file: string | undefined): string | undefined =>
  file === undefined ? undefined : readIfPresent(file)?.trim();

/** Chooses the key that a start offers to the hub. */
export const ownerKeyFor = ({ ownerKey }: Settings, secrets: Secrets, file: string): string =>
  ownerKey ?? readOwnerKey(file) ?? secrets.ownerKey;
