import type { MigrationInterface, QueryRunner } from 'typeorm';

const CHANGES = `
CREATE TABLE group_streams (
  group_id bigint NOT NULL REFERENCES consumer_groups ON DELETE CASCADE,
  stream text NOT NULL REFERENCES streams,
  PRIMARY KEY (group_id, stream)
);

ALTER TABLE dead_letters ADD parts jsonb;

CREATE TABLE webhook_outbox (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  group_id bigint NOT NULL REFERENCES consumer_groups ON DELETE CASCADE,
  output text NOT NULL,
  target json NOT NULL,
  request_id uuid NOT NULL DEFAULT gen_random_uuid(),
  content_type text NOT NULL,
  body text NOT NULL,
  events integer NOT NULL,
  tries integer NOT NULL DEFAULT 0,
  next_try_at timestamptz NOT NULL DEFAULT '-infinity',
  problem text
);
CREATE INDEX ON webhook_outbox (group_id, output, id);
`;

export class Jobs1798848000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(CHANGES);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('DROP TABLE webhook_outbox, group_streams; ALTER TABLE dead_letters DROP parts');
  }
}
