import type { MigrationInterface, QueryRunner } from 'typeorm';

// Rows of earlier releases get the time of the upgrade, so that it deletes none of them.
const CHANGES = `
ALTER TABLE dead_letters ADD kept_since timestamptz NOT NULL DEFAULT now();
CREATE INDEX ON dead_letters (kept_since);

ALTER TABLE webhook_outbox ADD kept_since timestamptz NOT NULL DEFAULT now();
CREATE INDEX ON webhook_outbox (kept_since);

ALTER TABLE outbox ADD kept_since timestamptz NOT NULL DEFAULT now();

ALTER TABLE consumer_groups
  ADD expired_dead_letters bigint NOT NULL DEFAULT 0,
  ADD expired_webhook_rows bigint NOT NULL DEFAULT 0;
`;

export class Retention1799280000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(CHANGES);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`ALTER TABLE consumer_groups DROP expired_dead_letters, DROP expired_webhook_rows;
      ALTER TABLE outbox DROP kept_since;
      ALTER TABLE webhook_outbox DROP kept_since;
      ALTER TABLE dead_letters DROP kept_since`);
  }
}
