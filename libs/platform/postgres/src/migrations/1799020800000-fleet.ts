import type { MigrationInterface, QueryRunner } from 'typeorm';

// A module is a row of `devices` whose id is `device/module`, so sessions, twins and methods treat both alike.
const IDENTITIES = `
ALTER TABLE devices
  ADD parent_id text REFERENCES devices ON DELETE CASCADE,
  ADD authentication text NOT NULL DEFAULT 'sas',
  ADD primary_thumbprint text,
  ADD secondary_thumbprint text,
  ADD topic_profile json,
  ALTER primary_key DROP NOT NULL,
  ALTER secondary_key DROP NOT NULL;
CREATE INDEX ON devices (parent_id) WHERE parent_id IS NOT NULL;

ALTER TABLE device_sessions ADD model_id text;
CREATE INDEX ON device_sessions (gateway) WHERE gateway IS NOT NULL;

ALTER TABLE commands ADD topic text;

CREATE TABLE certificate_authorities (
  name text PRIMARY KEY,
  certificate text NOT NULL
);

CREATE TABLE twins (
  device_id text PRIMARY KEY REFERENCES devices ON DELETE CASCADE,
  version bigint NOT NULL,
  etag bigint NOT NULL,
  tags jsonb NOT NULL,
  desired jsonb NOT NULL,
  reported jsonb NOT NULL
) WITH (fillfactor = 80);
INSERT INTO twins SELECT id, 1, 1, '{}', empty, empty FROM devices, jsonb_build_object(
  '$version', 1,
  '$metadata', jsonb_build_object('$lastUpdated', to_char(now() AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"'))
) empty;

CREATE TABLE desired_patches (
  device_id text NOT NULL REFERENCES devices ON DELETE CASCADE,
  version bigint NOT NULL,
  patch text NOT NULL,
  at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (device_id, version)
);
CREATE INDEX ON desired_patches (at);

CREATE TABLE method_calls (
  id uuid PRIMARY KEY,
  device_id text NOT NULL,
  generation_id text NOT NULL,
  name text NOT NULL,
  payload text NOT NULL,
  deliver_by timestamptz NOT NULL,
  is_sent boolean NOT NULL DEFAULT false,
  status integer,
  answer bytea
);
CREATE INDEX ON method_calls (device_id);
`;

// Sessions and commands change in several statements in several services. A trigger misses none, and commits with each.
const HUB_EVENTS = `
CREATE TABLE hub_events (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  device_id text NOT NULL,
  module_id text,
  kind text NOT NULL,
  body text,
  at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE SEQUENCE hub_event_sequences OWNED BY hub_events.id;

CREATE FUNCTION note_connection() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO hub_events (device_id, module_id, kind)
  SELECT split_part(id, '/', 1), nullif(split_part(id, '/', 2), ''), kind
  FROM (VALUES (OLD.device_id, OLD.gateway, 'disconnected'), (NEW.device_id, NEW.gateway, 'connected')) change (id, gateway, kind)
  WHERE gateway IS NOT NULL;
  PERFORM pg_notify('hub_events', '');
  RETURN NULL;
END $$;
CREATE TRIGGER hub_event AFTER INSERT OR DELETE OR UPDATE OF gateway ON device_sessions
  FOR EACH ROW EXECUTE FUNCTION note_connection();

CREATE FUNCTION note_command_outcome() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF NEW.state IS NOT DISTINCT FROM OLD.state THEN RETURN NULL; END IF;
  INSERT INTO hub_events (device_id, kind, body) VALUES (NEW.device_id, 'command', json_build_object(
    'messageId', NEW.message_id, 'state', NEW.state, 'reason', NEW.reason, 'key', NEW.key, 'deliveries', NEW.deliveries));
  PERFORM pg_notify('hub_events', '');
  RETURN NULL;
END $$;
CREATE TRIGGER hub_event AFTER INSERT OR UPDATE OF state ON commands
  FOR EACH ROW WHEN (NEW.settled_at IS NOT NULL) EXECUTE FUNCTION note_command_outcome();
`;

export class Fleet1799020800000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(IDENTITIES + HUB_EVENTS);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`DROP FUNCTION note_connection, note_command_outcome CASCADE;
      DROP TABLE hub_events, method_calls, desired_patches, twins, certificate_authorities;
      DROP INDEX device_sessions_gateway_idx;
      DELETE FROM devices WHERE parent_id IS NOT NULL OR primary_key IS NULL;
      ALTER TABLE commands DROP topic;
      ALTER TABLE device_sessions DROP model_id;
      ALTER TABLE devices DROP parent_id, DROP authentication, DROP primary_thumbprint, DROP secondary_thumbprint,
        DROP topic_profile, ALTER primary_key SET NOT NULL, ALTER secondary_key SET NOT NULL`);
  }
}
