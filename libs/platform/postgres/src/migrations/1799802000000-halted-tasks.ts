import type { MigrationInterface, QueryRunner } from 'typeorm';

// The column means nothing while the task has no problem.
const CHANGES = `
ALTER TABLE tasks ADD problem_halts boolean NOT NULL DEFAULT false;

UPDATE tasks SET problem_halts = true WHERE problem LIKE 'Halted until the job is changed or started again.%';
`;

export class HaltedTasks1799802000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(CHANGES);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('ALTER TABLE tasks DROP problem_halts');
  }
}
