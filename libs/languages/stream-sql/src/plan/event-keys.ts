/** Rows with equal values of such a key are in one partition, or for the last kind have one key of TIMESTAMP BY OVER. */
export type EventKey = 'partition' | 'device' | `key of ${string}` | `over ${string}`;

export const isPartitionKey = (key: EventKey): boolean => !key.startsWith('over ');
