import type { MigrationInterface, QueryRunner } from 'typeorm';

// Under a locale other than C, the primary key cannot find the ids that begin with some text.
const CHANGES = `
CREATE INDEX devices_id_prefix ON devices (id text_pattern_ops);

ALTER TABLE tasks
  ADD withheld_patches bigint NOT NULL DEFAULT 0,
  ADD refused_patches bigint NOT NULL DEFAULT 0,
  ADD patch_refusal text,
  ADD patch_refused_at timestamptz;
`;

export class Routes1799107200000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(CHANGES);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`DROP INDEX devices_id_prefix;
      DELETE FROM consumer_groups WHERE kind = 'route';
      ALTER TABLE tasks DROP withheld_patches, DROP refused_patches, DROP patch_refusal, DROP patch_refused_at`);
  }
}
