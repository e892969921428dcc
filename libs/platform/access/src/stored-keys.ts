import { createHash } from 'node:crypto';
import { generateKey, isSameKey, OWNER_POLICY, replaceKeys, type KeyPair } from '#core/credentials';
import type { Sql } from '#platform/postgres';

const hashOf = (key: string) => createHash('sha256').update(key, 'base64').digest('hex');

export const hasKey = ({ primaryKey, secondaryKey }: KeyPair, key: string): boolean =>
  isSameKey(key, primaryKey) || isSameKey(key, secondaryKey);

/** A policy's keys, locked until the transaction ends. */
export class StoredKeys {
  static async lock(sql: Sql, name: string): Promise<StoredKeys | undefined> {
    const [row] = await sql.rows<KeyPair & { replaced: string[] }>(
      `SELECT primary_key AS "primaryKey", secondary_key AS "secondaryKey", replaced_keys AS replaced
       FROM policies WHERE name = $1 FOR NO KEY UPDATE`,
      [name],
    );
    return row && new StoredKeys(sql, name, row, row.replaced);
  }

  private constructor(
    private readonly sql: Sql,
    private readonly name: string,
    readonly keys: KeyPair,
    private readonly replaced: readonly string[],
  ) {}

  /** This is known only for the owner, whose key the settings offer again at each start. */
  wasReplaced(key: string): boolean {
    return this.replaced.includes(hashOf(key));
  }

  /** Returns the keys afterwards. One that is not given stays, unless it equals the one that is replaced. */
  async replace({
    primaryKey = this.keys.primaryKey,
    secondaryKey = this.keys.secondaryKey,
  }: Partial<KeyPair>): Promise<KeyPair> {
    const after = replaceKeys(this.keys, { primaryKey, secondaryKey }, generateKey);
    const ended = [this.keys.primaryKey, this.keys.secondaryKey].filter((key) => !hasKey(after, key));
    const replaced = this.name === OWNER_POLICY ? [...new Set([...this.replaced, ...ended.map(hashOf)])] : [];
    await this.sql.rows(
      'UPDATE policies SET primary_key = $2, secondary_key = $3, replaced_keys = $4 WHERE name = $1',
      [this.name, after.primaryKey, after.secondaryKey, replaced],
    );
    return after;
  }
}
