import type { MigrationInterface, QueryRunner } from 'typeorm';

export class ReplacedKeys1799715600000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`ALTER TABLE policies ADD replaced_keys text[] NOT NULL DEFAULT '{}'`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE policies DROP replaced_keys');
  }
}
