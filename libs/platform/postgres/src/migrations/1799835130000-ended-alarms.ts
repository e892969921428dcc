import { Migration } from './migration.js';

// A rule looks up the alarms that people have ended, so that it forgets them too.
const CHANGES = `
ALTER TABLE alarms ADD ended_by text;
CREATE INDEX ON alarms (group_id) WHERE ended_by IS NOT NULL;

CREATE OR REPLACE FUNCTION note_alarm_step() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_OP = 'INSERT' THEN
    INSERT INTO alarm_steps (alarm_id, at, what, note) VALUES (NEW.id, NEW.raised_at, 'raised', NEW.message);
  END IF;
  IF NEW.cleared_at IS NOT NULL AND OLD.cleared_at IS NULL THEN
    INSERT INTO alarm_steps (alarm_id, at, what, actor, note)
    VALUES (NEW.id, NEW.cleared_at, 'cleared', NEW.ended_by, NEW.ended_because);
  END IF;
  RETURN NULL;
END $$`;

export class EndedAlarms1799835130000 extends Migration {
  protected readonly statements = CHANGES;
}
