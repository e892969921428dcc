import type { MigrationInterface, QueryRunner } from 'typeorm';

// Text from devices and processors is `bytea` or `json`, since `text` and `jsonb` refuse a zero character.
const TABLES = `
CREATE TABLE policies (
  name text PRIMARY KEY,
  permissions text[] NOT NULL,
  primary_key text NOT NULL,
  secondary_key text NOT NULL
);

CREATE TABLE devices (
  id text PRIMARY KEY,
  generation_id text NOT NULL UNIQUE,
  version integer NOT NULL,
  status text NOT NULL,
  status_reason text,
  status_updated_at timestamptz NOT NULL,
  primary_key text NOT NULL,
  secondary_key text NOT NULL
);

CREATE TABLE device_sessions (
  device_id text PRIMARY KEY REFERENCES devices ON DELETE CASCADE,
  connection bigint NOT NULL,
  gateway text,
  subscriptions json,
  changed_at timestamptz NOT NULL DEFAULT now()
);
CREATE SEQUENCE device_connections OWNED BY device_sessions.connection;

CREATE TABLE device_disconnects (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  device_id text NOT NULL REFERENCES devices ON DELETE CASCADE,
  at timestamptz NOT NULL DEFAULT now(),
  code text NOT NULL,
  reason text NOT NULL
);
CREATE INDEX ON device_disconnects (device_id, id);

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
  UNIQUE (generation_id, message_id)
);
CREATE INDEX ON commands (device_id, id);
CREATE INDEX ON commands (device_id, id) WHERE settled_at IS NULL;
CREATE INDEX ON commands (group_id, device_id, id) WHERE group_id IS NOT NULL;
CREATE INDEX ON commands (group_id, id) WHERE state = 'undeliverable';
CREATE INDEX ON commands (settled_at);

CREATE TABLE streams (
  name text PRIMARY KEY,
  partitions integer NOT NULL,
  retention_days integer NOT NULL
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
  UNIQUE (kind, consumer)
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
  UNIQUE (group_id, stream, partition, log_offset, arrived_at),
  FOREIGN KEY (group_id, task) REFERENCES tasks ON DELETE CASCADE
);
CREATE INDEX ON dead_letters (group_id, id);
CREATE INDEX ON dead_letters (group_id, task, id) WHERE replay;

CREATE TABLE outbox (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  origin text NOT NULL,
  stream text NOT NULL REFERENCES streams ON DELETE CASCADE,
  records bytea NOT NULL,
  locked_until timestamptz NOT NULL DEFAULT '-infinity'
);
CREATE INDEX ON outbox (origin, stream, id);
`;

export class ControlLoop1798675200000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(TABLES);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`DROP TABLE outbox, dead_letters, gaps, task_state, tasks, workers, consumer_groups, streams,
      commands, device_disconnects, device_sessions, devices, policies`);
  }
}
