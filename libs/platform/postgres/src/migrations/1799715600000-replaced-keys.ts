import { Migration } from './migration.js';

export class ReplacedKeys1799715600000 extends Migration {
  protected readonly statements = `ALTER TABLE policies ADD replaced_keys text[] NOT NULL DEFAULT '{}'`;
}
