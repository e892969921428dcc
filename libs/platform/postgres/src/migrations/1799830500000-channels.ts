import { Migration } from './migration.js';

const CHANGES = `
CREATE TABLE channels (
  name text PRIMARY KEY,
  terms json NOT NULL,
  salt uuid NOT NULL DEFAULT gen_random_uuid(),
  sent_at timestamptz[] NOT NULL DEFAULT '{}'
);

ALTER TABLE outbox ADD channel text REFERENCES channels ON DELETE CASCADE;
CREATE INDEX ON outbox (kept_since) WHERE channel IS NOT NULL;

CREATE TABLE undelivered_notices (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  channel text NOT NULL REFERENCES channels ON DELETE CASCADE,
  payload bytea NOT NULL,
  items integer NOT NULL,
  reason text NOT NULL
);
CREATE INDEX ON undelivered_notices (channel, id);
`;

export class Channels1799830500000 extends Migration {
  protected readonly statements = CHANGES;
}
