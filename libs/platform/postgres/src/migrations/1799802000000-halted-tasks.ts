import { Migration } from './migration.js';

// The column means nothing while the task has no problem.
const CHANGES = `
ALTER TABLE tasks ADD problem_halts boolean NOT NULL DEFAULT false;

UPDATE tasks SET problem_halts = true WHERE problem LIKE 'Halted until the job is changed or started again.%';
`;

export class HaltedTasks1799802000000 extends Migration {
  protected readonly statements = CHANGES;
}
