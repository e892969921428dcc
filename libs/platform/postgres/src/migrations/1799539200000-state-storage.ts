import type { MigrationInterface, QueryRunner } from 'typeorm';

export class StateStorage1799539200000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    // Large values are pages of waiting rows, which are deleted within seconds.
    await runner.query('ALTER TABLE task_state ALTER value SET STORAGE EXTERNAL');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE task_state ALTER value SET STORAGE EXTENDED');
  }
}
