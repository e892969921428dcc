import { Migration } from './migration.js';

// An alarm outlives its group, so `group_id` is no foreign key. It is 0 for the hub's own troubles.
const CHANGES = `
CREATE TABLE alarms (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  group_id bigint NOT NULL,
  rule text NOT NULL,
  subject text NOT NULL,
  routing json NOT NULL,
  message text NOT NULL,
  cause json NOT NULL,
  limit_value double precision,
  peak double precision,
  silent_seconds double precision,
  began_at timestamptz NOT NULL,
  raised_at timestamptz NOT NULL,
  cleared_at timestamptz,
  ended_because text,
  acknowledged_at timestamptz,
  acknowledged_by text,
  note text,
  shelved_until timestamptz,
  is_quiet boolean NOT NULL,
  announced_at timestamptz,
  told text[] NOT NULL DEFAULT '{}',
  escalated_at timestamptz,
  gateway text,
  is_spoken_for boolean NOT NULL DEFAULT false,
  gateway_back_at timestamptz,
  notice_due_at timestamptz
);
CREATE UNIQUE INDEX ON alarms (group_id, rule, subject) WHERE cleared_at IS NULL;
CREATE INDEX ON alarms (rule, id);
CREATE INDEX ON alarms (subject, id);
CREATE INDEX ON alarms (subject, shelved_until) WHERE shelved_until IS NOT NULL;
CREATE INDEX ON alarms (notice_due_at) WHERE notice_due_at IS NOT NULL;

CREATE TABLE alarm_steps (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  alarm_id bigint NOT NULL REFERENCES alarms ON DELETE CASCADE,
  at timestamptz NOT NULL DEFAULT date_trunc('milliseconds', clock_timestamp()),
  what text NOT NULL,
  actor text,
  until timestamptz,
  note text
);
CREATE INDEX ON alarm_steps (alarm_id);

CREATE FUNCTION note_alarm_step() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_OP = 'INSERT' THEN
    INSERT INTO alarm_steps (alarm_id, at, what, note) VALUES (NEW.id, NEW.raised_at, 'raised', NEW.message);
  END IF;
  IF NEW.cleared_at IS NOT NULL AND OLD.cleared_at IS NULL THEN
    INSERT INTO alarm_steps (alarm_id, at, what, note) VALUES (NEW.id, NEW.cleared_at, 'cleared', NEW.ended_because);
  END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER step AFTER INSERT OR UPDATE OF cleared_at ON alarms FOR EACH ROW EXECUTE FUNCTION note_alarm_step();

CREATE TABLE hub_uptime (since timestamptz PRIMARY KEY, until timestamptz NOT NULL, gateway text NOT NULL)`;

export class Alarms1799831000000 extends Migration {
  protected readonly statements = CHANGES;
}
