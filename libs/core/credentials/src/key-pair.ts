export interface KeyPair {
  readonly primaryKey: string;
  readonly secondaryKey: string;
}

/** Tokens are signed with a key's bytes, which base64 can spell in more than one way. */
export const isSameKey = (one: string, other: string): boolean =>
  Buffer.from(one, 'base64').equals(Buffer.from(other, 'base64'));

/**
 * The keys after a change that asks for `wanted`. If the two were the same and only one is replaced, the old value
 * would go on working as the other, so that gets a fresh key.
 */
export function replaceKeys(before: KeyPair, wanted: KeyPair, freshKey: () => string): KeyPair {
  const isOld = (key: string) => isSameKey(key, before.primaryKey);
  const { primaryKey, secondaryKey } = wanted;
  if (!isOld(before.secondaryKey) || isOld(primaryKey) === isOld(secondaryKey)) return { primaryKey, secondaryKey };
  return isOld(primaryKey) ? { primaryKey: freshKey(), secondaryKey } : { primaryKey, secondaryKey: freshKey() };
}
