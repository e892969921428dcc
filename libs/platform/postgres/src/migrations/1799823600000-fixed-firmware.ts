import { Migration } from './migration.js';

// `behind` names a device's gateway. In `device_sessions`, `gateway` is the hub's process that holds a connection.
const CHANGES = `
ALTER TABLE policies ADD user_name text UNIQUE, ADD password_hash text;
ALTER TABLE devices ADD user_name text, ADD password_hash text, ADD behind text;
CREATE INDEX ON devices (coalesce(user_name, id)) WHERE password_hash IS NOT NULL;
CREATE INDEX ON devices (behind) WHERE behind IS NOT NULL;

ALTER TABLE device_sessions ADD is_online boolean, ADD command_route json;
CREATE FUNCTION note_online() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO hub_events (device_id, kind)
  VALUES (NEW.device_id, CASE WHEN NEW.is_online THEN 'connected' ELSE 'disconnected' END);
  PERFORM pg_notify('hub_events', '');
  RETURN NULL;
END $$;
CREATE TRIGGER online_hub_event AFTER UPDATE OF is_online ON device_sessions
  FOR EACH ROW WHEN ((OLD.is_online IS TRUE) <> (NEW.is_online IS TRUE)) EXECUTE FUNCTION note_online();

CREATE TABLE topic_profiles (name text PRIMARY KEY, filters json NOT NULL);

CREATE TABLE bridges (
  name text PRIMARY KEY,
  terms json NOT NULL,
  revision uuid NOT NULL DEFAULT gen_random_uuid(),
  client_id text NOT NULL,
  subscribed text[] NOT NULL DEFAULT '{}',
  gateway text,
  is_connected boolean NOT NULL DEFAULT false,
  problem text
)`;

export class FixedFirmware1799823600000 extends Migration {
  protected readonly statements = CHANGES;
}
