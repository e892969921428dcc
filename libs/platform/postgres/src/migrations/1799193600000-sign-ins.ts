import type { MigrationInterface, QueryRunner } from 'typeorm';

export class SignIns1799193600000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`CREATE TABLE sign_ins (
      secret_hash bytea PRIMARY KEY,
      kind text NOT NULL,
      policy text NOT NULL REFERENCES policies ON DELETE CASCADE,
      key_hash bytea NOT NULL,
      expires_at timestamptz NOT NULL
    )`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE sign_ins');
  }
}
