import { Migration } from './migration.js';

// A command that has left gives the feedback of a completed one, and no second one when the device answers.
const CHANGES = `
CREATE OR REPLACE FUNCTION note_command_feedback() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE outcome text := CASE NEW.state WHEN 'unconfirmed' THEN 'completed' ELSE NEW.state END;
BEGIN
  IF NEW.state IS NOT DISTINCT FROM OLD.state OR NEW.state = 'sent' OR OLD.state = 'unconfirmed' THEN RETURN NULL; END IF;
  IF NEW.settled_at IS NOT NULL
     AND NEW.ack IN ('full', CASE outcome WHEN 'completed' THEN 'positive' ELSE 'negative' END) THEN
    INSERT INTO command_feedback (command_id, state, settled_at) VALUES (NEW.id, outcome, NEW.settled_at);
  END IF;
  PERFORM pg_notify('feedback', '');
  RETURN NULL;
END $$`;

export class UnconfirmedCommands1799832420000 extends Migration {
  protected readonly statements = CHANGES;
}
