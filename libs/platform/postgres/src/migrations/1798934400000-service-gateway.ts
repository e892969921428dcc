import type { MigrationInterface, QueryRunner } from 'typeorm';

// Commands are settled by several statements in several services. A trigger misses none, and commits with each.
const CHANGES = `
ALTER TABLE commands ADD ack text;
CREATE INDEX ON commands (expires_at) WHERE ack IS NOT NULL AND settled_at IS NULL;

CREATE TABLE command_feedback (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  command_id bigint NOT NULL REFERENCES commands ON DELETE CASCADE,
  state text NOT NULL,
  settled_at timestamptz NOT NULL,
  deliveries integer NOT NULL DEFAULT 0,
  lock uuid,
  locked_until timestamptz NOT NULL DEFAULT now(),
  UNIQUE (command_id, state)
);

CREATE FUNCTION note_command_feedback() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW.state IS NOT DISTINCT FROM OLD.state OR NEW.state = 'sent' THEN RETURN NULL; END IF;
  IF NEW.settled_at IS NOT NULL
     AND NEW.ack IN ('full', CASE NEW.state WHEN 'completed' THEN 'positive' ELSE 'negative' END) THEN
    INSERT INTO command_feedback (command_id, state, settled_at) VALUES (NEW.id, NEW.state, NEW.settled_at);
  END IF;
  PERFORM pg_notify('feedback', '');
  RETURN NULL;
END $$;
CREATE TRIGGER feedback AFTER INSERT OR UPDATE OF state ON commands
  FOR EACH ROW WHEN (NEW.ack IS NOT NULL) EXECUTE FUNCTION note_command_feedback();

CREATE TABLE partition_owners (
  stream text NOT NULL REFERENCES streams ON DELETE CASCADE,
  consumer_group text NOT NULL,
  partition integer NOT NULL,
  epoch bigint NOT NULL,
  reader uuid NOT NULL,
  gateway text NOT NULL,
  PRIMARY KEY (stream, consumer_group, partition)
);
`;

export class ServiceGateway1798934400000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(CHANGES);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`DROP TABLE partition_owners, command_feedback; DROP FUNCTION note_command_feedback CASCADE;
      ALTER TABLE commands DROP ack`);
  }
}
