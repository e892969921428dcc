import { Migration } from './migration.js';

// It held only work in passing, which tasks no longer share.
export class NoPortions1799815000000 extends Migration {
  protected readonly statements = 'DROP TABLE job_portions';
}
