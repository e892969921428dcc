import type { MigrationInterface, QueryRunner } from 'typeorm';

export class JobPortions1799452800000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    // Unlogged, since a task reads the events itself if a row is lost.
    await runner.query(`CREATE UNLOGGED TABLE job_portions (
      id uuid PRIMARY KEY,
      group_id bigint NOT NULL REFERENCES consumer_groups ON DELETE CASCADE,
      format smallint NOT NULL,
      offered_at timestamptz NOT NULL DEFAULT clock_timestamp(),
      portion text NOT NULL,
      is_claimed boolean NOT NULL DEFAULT false,
      digest text
    )`);
    // These values are soon replaced, and compressing them costs more than all else that Postgres does for them.
    await runner.query('ALTER TABLE job_portions ALTER digest SET STORAGE EXTERNAL');
    await runner.query('ALTER TABLE outbox ALTER records SET STORAGE EXTERNAL');
    await runner.query('ALTER TABLE task_state SET (toast_tuple_target = 8160)');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE job_portions');
    await runner.query('ALTER TABLE outbox ALTER records SET STORAGE EXTENDED');
    await runner.query('ALTER TABLE task_state RESET (toast_tuple_target)');
  }
}
