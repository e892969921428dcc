import type { MigrationInterface, QueryRunner } from 'typeorm';

export abstract class Migration implements MigrationInterface {
  protected abstract readonly statements: string;

  async up(runner: QueryRunner): Promise<void> {
    await runner.query(this.statements);
  }

  down(): never {
    throw new Error('To go back to an earlier release, restore a backup that it made.');
  }
}
