import { MigrationExecutor, type DataSource } from 'typeorm';
import { newerFormat } from '#core/base';
import { ControlLoop1798675200000 } from './1798675200000-control-loop.js';
import { DataSets1798761600000 } from './1798761600000-data-sets.js';
import { Jobs1798848000000 } from './1798848000000-jobs.js';
import { ServiceGateway1798934400000 } from './1798934400000-service-gateway.js';
import { Fleet1799020800000 } from './1799020800000-fleet.js';
import { Routes1799107200000 } from './1799107200000-routes.js';
import { SignIns1799193600000 } from './1799193600000-sign-ins.js';
import { Retention1799280000000 } from './1799280000000-retention.js';
import { Audit1799366400000 } from './1799366400000-audit.js';
import { JobPortions1799452800000 } from './1799452800000-job-portions.js';
import { StateStorage1799539200000 } from './1799539200000-state-storage.js';
import { QuickCompression1799625600000 } from './1799625600000-quick-compression.js';
import { DeviceAdmission1799712000000 } from './1799712000000-device-admission.js';
import { ReplacedKeys1799715600000 } from './1799715600000-replaced-keys.js';
import { DoubleColumns1799719200000 } from './1799719200000-double-columns.js';
import { WebhookRefusals1799798400000 } from './1799798400000-webhook-refusals.js';
import { HaltedTasks1799802000000 } from './1799802000000-halted-tasks.js';

export const MIGRATIONS = [
  ControlLoop1798675200000,
  DataSets1798761600000,
  Jobs1798848000000,
  ServiceGateway1798934400000,
  Fleet1799020800000,
  Routes1799107200000,
  SignIns1799193600000,
  Retention1799280000000,
  Audit1799366400000,
  JobPortions1799452800000,
  StateStorage1799539200000,
  QuickCompression1799625600000,
  DeviceAdmission1799712000000,
  ReplacedKeys1799715600000,
  WebhookRefusals1799798400000,
  DoubleColumns1799719200000,
  HaltedTasks1799802000000,
];

/** Replicas that start together take turns; the lock ends with the connection. */
export async function migrate(source: DataSource): Promise<void> {
  await source.initialize();
  try {
    // One connection holds the lock and does the work, so that neither outlasts the other.
    const runner = source.createQueryRunner();
    await runner.query(`SELECT pg_advisory_lock(hashtext('tidegate migrations'))`);
    const executor = new MigrationExecutor(source, runner);
    await refuseNewerTables(source, executor);
    await executor.executePendingMigrations();
  } finally {
    await source.destroy();
  }
}

async function refuseNewerTables(source: DataSource, executor: MigrationExecutor): Promise<void> {
  const known = new Set(source.migrations.map((migration) => migration.constructor.name));
  const unknown = (await executor.getExecutedMigrations()).find(({ name }) => !known.has(name));
  if (unknown) throw newerFormat('The database', unknown.name);
}
