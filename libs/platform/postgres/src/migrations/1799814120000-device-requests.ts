import { Migration } from './migration.js';

// A device that has only made requests over HTTPS has the connection 0, and no change of its connection.
const CHANGES = 'ALTER TABLE device_sessions ADD requested_at timestamptz, ALTER changed_at DROP NOT NULL';

export class DeviceRequests1799814120000 extends Migration {
  protected readonly statements = CHANGES;
}
