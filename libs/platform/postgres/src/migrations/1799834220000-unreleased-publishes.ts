import { Migration } from './migration.js';

const CHANGES = `
ALTER TABLE device_sessions ADD unreleased integer[], ADD unreleased_connection bigint, ADD unreleased_gateway text`;

export class UnreleasedPublishes1799834220000 extends Migration {
  protected readonly statements = CHANGES;
}
