import type { MigrationInterface, QueryRunner } from 'typeorm';

/** They are soon replaced, so only a compression that costs less than writing them out is of use. */
const COLUMNS = [
  ['outbox', 'records'],
  ['task_state', 'value'],
  ['job_portions', 'digest'],
];

export class QuickCompression1799625600000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    const lz4 = `SELECT FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)`;
    if (((await runner.query(lz4)) as unknown[]).length === 0) return;
    for (const [table, column] of COLUMNS)
      await runner.query(`ALTER TABLE ${table} ALTER ${column} SET STORAGE MAIN, ALTER ${column} SET COMPRESSION lz4`);
    await runner.query('ALTER TABLE task_state RESET (toast_tuple_target)');
  }

  async down(runner: QueryRunner): Promise<void> {
    for (const [table, column] of COLUMNS)
      await runner.query(
        `ALTER TABLE ${table} ALTER ${column} SET STORAGE EXTERNAL, ALTER ${column} SET COMPRESSION DEFAULT`,
      );
    await runner.query('ALTER TABLE task_state SET (toast_tuple_target = 8160)');
  }
}
