import type { MigrationInterface, QueryRunner } from 'typeorm';

const CHANGES = `
ALTER TABLE webhook_outbox ADD part_rows integer, ADD refusals integer NOT NULL DEFAULT 0;

ALTER TABLE tasks ADD withheld_webhook_rows bigint NOT NULL DEFAULT 0;
`;

export class WebhookRefusals1799798400000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(CHANGES);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`ALTER TABLE tasks DROP withheld_webhook_rows;
      ALTER TABLE webhook_outbox DROP part_rows, DROP refusals`);
  }
}
