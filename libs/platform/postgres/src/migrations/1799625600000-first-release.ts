// The tables of the first release. Text from devices and processors is `bytea` or `json`, since `text` and `jsonb`
// refuse a zero character.
import type { QueryRunner } from 'typeorm';
import { Migration } from './migration.js';

const ACCESS = `
CREATE TABLE policies (
  name text PRIMARY KEY,
  permissions text[] NOT NULL,
  primary_key text NOT NULL,
  secondary_key text NOT NULL
);

CREATE TABLE sign_ins (
  secret_hash bytea PRIMARY KEY,
  kind text NOT NULL,
  policy text NOT NULL REFERENCES policies ON DELETE CASCADE,
  key_hash bytea NOT NULL,
  expires_at timestamptz NOT NULL
);

CREATE TABLE audit_records (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  time timestamptz NOT NULL DEFAULT now(),
  policy text NOT NULL,
  address text NOT NULL,
  method text NOT NULL,
  path text NOT NULL,
  names text[] NOT NULL,
  status smallint
);
CREATE INDEX ON audit_records (time);
`;

// A module is a row of `devices` whose id is `device/module`, so sessions, twins and methods treat both alike.
// Under a locale other than C, the primary key cannot find the ids that begin with some text.
const DEVICES = `
CREATE TABLE devices (
  id text PRIMARY KEY,
  generation_id text NOT NULL UNIQUE,
  version integer NOT NULL,
  status text NOT NULL,
  status_reason text,
  status_updated_at timestamptz NOT NULL,
  primary_key text,
  secondary_key text,
  parent_id text REFERENCES devices ON DELETE CASCADE,
  authentication text NOT NULL DEFAULT 'sas',
  primary_thumbprint text,
  secondary_thumbprint text,
  topic_profile json
);
CREATE INDEX ON devices (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX devices_id_prefix ON devices (id text_pattern_ops);

CREATE TABLE device_sessions (
  device_id text PRIMARY KEY REFERENCES devices ON DELETE CASCADE,
  connection bigint NOT NULL,
  gateway text,
  subscriptions json,
  changed_at timestamptz NOT NULL DEFAULT now(),
  model_id text
);
CREATE INDEX ON device_sessions (gateway) WHERE gateway IS NOT NULL;
CREATE SEQUENCE device_connections OWNED BY device_sessions.connection;

CREATE TABLE device_disconnects (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  device_id text NOT NULL REFERENCES devices ON DELETE CASCADE,
  at timestamptz NOT NULL DEFAULT now(),
  code text NOT NULL,
  reason text NOT NULL
);
CREATE INDEX ON device_disconnects (device_id, id);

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

CREATE TABLE commands (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  device_id text NOT NULL,
  generation_id text REFERENCES devices (generation_id) ON DELETE CASCADE,
  message_id text NOT NULL,
  key text,
  body bytea NOT NULL,
  is_json boolean NOT NULL,
  properties json NOT NULL,
  state text NOT NULL,
  reason text,
  deliveries integer NOT NULL DEFAULT 0,
  connection bigint,
  locked_until timestamptz,
  group_id bigint,
  cause json,
  caused_at timestamptz NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  expires_at timestamptz NOT NULL,
  settled_at timestamptz,
  ack text,
  topic text,
  UNIQUE (generation_id, message_id)
);
CREATE INDEX ON commands (device_id, id);
CREATE INDEX ON commands (device_id, id) WHERE settled_at IS NULL;
CREATE INDEX ON commands (group_id, device_id, id) WHERE group_id IS NOT NULL;
CREATE INDEX ON commands (group_id, id) WHERE state = 'undeliverable';
CREATE INDEX ON commands (settled_at);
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

CREATE TABLE hub_events (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  device_id text NOT NULL,
  module_id text,
  kind text NOT NULL,
  body text,
  at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE SEQUENCE hub_event_sequences OWNED BY hub_events.id;
`;

// Sessions and commands change in several statements in several services. A trigger misses none, and commits with each.
const TRIGGERS = `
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

// `job_portions` is unlogged, since a task reads the events itself if a row is lost.
const STREAMS = `
CREATE TABLE streams (
  name text PRIMARY KEY,
  partitions integer NOT NULL,
  retention_days double precision,
  definition text UNIQUE
);
CREATE UNIQUE INDEX ON streams (coalesce(definition, name));

CREATE TABLE partition_owners (
  stream text NOT NULL REFERENCES streams ON DELETE CASCADE,
  consumer_group text NOT NULL,
  partition integer NOT NULL,
  epoch bigint NOT NULL,
  reader uuid NOT NULL,
  gateway text NOT NULL,
  PRIMARY KEY (stream, consumer_group, partition)
);

CREATE TABLE consumer_groups (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name text NOT NULL UNIQUE,
  kind text NOT NULL,
  consumer text NOT NULL,
  stream text NOT NULL REFERENCES streams,
  spec json NOT NULL,
  revision integer NOT NULL,
  paused boolean NOT NULL,
  commands_from_history boolean NOT NULL,
  expired_dead_letters bigint NOT NULL DEFAULT 0,
  expired_webhook_rows bigint NOT NULL DEFAULT 0,
  UNIQUE (kind, consumer)
);

CREATE TABLE group_streams (
  group_id bigint NOT NULL REFERENCES consumer_groups ON DELETE CASCADE,
  stream text NOT NULL REFERENCES streams,
  PRIMARY KEY (group_id, stream)
);

CREATE TABLE workers (
  id text PRIMARY KEY,
  kind text NOT NULL,
  expires_at timestamptz NOT NULL
);

CREATE TABLE tasks (
  group_id bigint NOT NULL REFERENCES consumer_groups ON DELETE CASCADE,
  task integer NOT NULL,
  owner text,
  epoch bigint NOT NULL DEFAULT 0,
  checkpoint bigint NOT NULL DEFAULT 0,
  format smallint NOT NULL,
  positions json NOT NULL,
  emitted bigint NOT NULL DEFAULT 0,
  withheld_commands bigint NOT NULL DEFAULT 0,
  problem text,
  withheld_patches bigint NOT NULL DEFAULT 0,
  refused_patches bigint NOT NULL DEFAULT 0,
  patch_refusal text,
  patch_refused_at timestamptz,
  PRIMARY KEY (group_id, task)
) WITH (fillfactor = 50);

CREATE TABLE task_state (
  group_id bigint NOT NULL,
  task integer NOT NULL,
  key bytea NOT NULL,
  value bytea NOT NULL,
  PRIMARY KEY (group_id, task, key),
  FOREIGN KEY (group_id, task) REFERENCES tasks ON DELETE CASCADE
) WITH (fillfactor = 70);

CREATE TABLE gaps (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  group_id bigint NOT NULL,
  task integer NOT NULL,
  gap json NOT NULL,
  found_at timestamptz NOT NULL DEFAULT now(),
  FOREIGN KEY (group_id, task) REFERENCES tasks ON DELETE CASCADE
);
CREATE INDEX ON gaps (group_id, id);

CREATE TABLE dead_letters (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  group_id bigint NOT NULL,
  task integer NOT NULL,
  stream text NOT NULL,
  partition integer NOT NULL,
  log_offset bigint NOT NULL,
  arrived_at timestamptz NOT NULL,
  key bytea,
  headers bytea NOT NULL,
  body bytea NOT NULL,
  reason text NOT NULL,
  replay boolean NOT NULL DEFAULT false,
  created_at timestamptz NOT NULL DEFAULT now(),
  parts jsonb,
  kept_since timestamptz NOT NULL DEFAULT now(),
  UNIQUE (group_id, stream, partition, log_offset, arrived_at),
  FOREIGN KEY (group_id, task) REFERENCES tasks ON DELETE CASCADE
);
CREATE INDEX ON dead_letters (group_id, id);
CREATE INDEX ON dead_letters (group_id, task, id) WHERE replay;
CREATE INDEX ON dead_letters (kept_since);
CREATE SEQUENCE refused_events OWNED BY dead_letters.log_offset;

CREATE TABLE outbox (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  origin text NOT NULL,
  stream text NOT NULL REFERENCES streams ON DELETE CASCADE,
  records bytea NOT NULL,
  locked_until timestamptz NOT NULL DEFAULT '-infinity',
  kept_since timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON outbox (origin, stream, id);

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
  problem text,
  kept_since timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON webhook_outbox (group_id, output, id);
CREATE INDEX ON webhook_outbox (kept_since);

CREATE UNLOGGED TABLE job_portions (
  id uuid PRIMARY KEY,
  group_id bigint NOT NULL REFERENCES consumer_groups ON DELETE CASCADE,
  format smallint NOT NULL,
  offered_at timestamptz NOT NULL DEFAULT clock_timestamp(),
  portion text NOT NULL,
  is_claimed boolean NOT NULL DEFAULT false,
  digest text
);
`;

const DATA_SETS = `
CREATE TABLE definitions (
  id bigint GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
  name text NOT NULL UNIQUE,
  set_name text NOT NULL UNIQUE,
  stream text NOT NULL UNIQUE REFERENCES streams,
  version integer NOT NULL,
  base_version integer NOT NULL
);

CREATE TABLE definition_versions (
  definition_id bigint NOT NULL REFERENCES definitions ON DELETE CASCADE,
  version integer NOT NULL,
  definition json NOT NULL,
  columns json NOT NULL,
  created_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (definition_id, version)
);

CREATE TABLE idempotent_requests (
  id text PRIMARY KEY,
  fingerprint text NOT NULL,
  started_at timestamptz NOT NULL DEFAULT now(),
  tries integer NOT NULL DEFAULT 1,
  answer json
);
CREATE INDEX ON idempotent_requests (started_at);

CREATE SCHEMA data_set_rows;
CREATE SCHEMA data_sets;
CREATE TABLE data_sets._columns (
  definition_id bigint NOT NULL REFERENCES definitions ON DELETE CASCADE,
  data_set text NOT NULL,
  place integer NOT NULL,
  name text NOT NULL,
  data_type text NOT NULL,
  is_time boolean NOT NULL,
  is_key boolean NOT NULL,
  PRIMARY KEY (definition_id, place)
);
`;

/** They are soon replaced, so only a compression that costs less than writing them out is of use. */
const SHORT_LIVED = [
  ['outbox', 'records'],
  ['task_state', 'value'],
  ['job_portions', 'digest'],
];

/** The first release made its tables in several steps. The name of the last says that they are all there. */
export const FIRST_RELEASE = { name: 'QuickCompression1799625600000', timestamp: 1799625600000 };

export class FirstRelease extends Migration {
  readonly name = FIRST_RELEASE.name;
  protected readonly statements = ACCESS + DEVICES + TRIGGERS + STREAMS + DATA_SETS;

  override async up(runner: QueryRunner): Promise<void> {
    await super.up(runner);
    const lz4 = `SELECT FROM pg_settings WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)`;
    const hasLz4 = ((await runner.query(lz4)) as unknown[]).length > 0;
    for (const [table, column] of SHORT_LIVED) {
      const storage = hasLz4 ? `MAIN, ALTER ${column} SET COMPRESSION lz4` : 'EXTERNAL';
      await runner.query(`ALTER TABLE ${table} ALTER ${column} SET STORAGE ${storage}`);
    }
    if (!hasLz4) await runner.query('ALTER TABLE task_state SET (toast_tuple_target = 8160)');
  }
}
