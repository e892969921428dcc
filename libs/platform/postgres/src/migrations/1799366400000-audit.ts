import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Audit1799366400000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`CREATE TABLE audit_records (
      id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
      time timestamptz NOT NULL DEFAULT now(),
      policy text NOT NULL,
      address text NOT NULL,
      method text NOT NULL,
      path text NOT NULL,
      names text[] NOT NULL,
      status smallint
    )`);
    await runner.query('CREATE INDEX ON audit_records (time)');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE audit_records');
  }
}
