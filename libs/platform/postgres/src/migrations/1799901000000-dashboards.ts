import { Migration } from './migration.js';

export class Dashboards1799901000000 extends Migration {
  protected readonly statements = 'CREATE TABLE dashboards (name text PRIMARY KEY, terms json NOT NULL)';
}
