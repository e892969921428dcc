import { Migration } from './migration.js';

const CHANGES = `
ALTER TABLE policies ADD topics json;
ALTER TABLE device_sessions ADD replaced_gateway text;

CREATE TABLE mqtt_sessions (
  policy text NOT NULL REFERENCES policies ON DELETE CASCADE,
  client_id text NOT NULL,
  connection bigint NOT NULL,
  gateway text,
  changed_at timestamptz NOT NULL DEFAULT now(),
  expiry_seconds integer NOT NULL,
  positions bigint[] NOT NULL,
  progress json NOT NULL,
  will json,
  will_delay_seconds integer NOT NULL,
  will_at timestamptz,
  PRIMARY KEY (policy, client_id)
);
CREATE INDEX ON mqtt_sessions (will_at) WHERE will_at IS NOT NULL;

CREATE TABLE mqtt_subscriptions (
  policy text NOT NULL,
  client_id text NOT NULL,
  filter text NOT NULL,
  starts bigint[] NOT NULL,
  options json NOT NULL,
  PRIMARY KEY (policy, client_id, filter),
  FOREIGN KEY (policy, client_id) REFERENCES mqtt_sessions ON DELETE CASCADE
);
CREATE INDEX ON mqtt_subscriptions (policy, filter) WHERE filter LIKE '$share/%';

CREATE TABLE mqtt_shares (
  policy text NOT NULL REFERENCES policies ON DELETE CASCADE,
  filter text NOT NULL,
  connection bigint NOT NULL,
  gateway text,
  begun_at timestamptz NOT NULL DEFAULT now(),
  positions bigint[] NOT NULL,
  PRIMARY KEY (policy, filter)
);

CREATE TABLE mqtt_faults (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  policy text NOT NULL REFERENCES policies ON DELETE CASCADE,
  client_id text NOT NULL,
  at timestamptz NOT NULL DEFAULT now(),
  reason text NOT NULL
);

CREATE TABLE mqtt_retained (
  topic text COLLATE "C" PRIMARY KEY,
  payload bytea NOT NULL,
  qos smallint NOT NULL,
  properties json,
  stored_at timestamptz NOT NULL DEFAULT now(),
  expires_at timestamptz
);
CREATE INDEX ON mqtt_retained (expires_at) WHERE expires_at IS NOT NULL;

CREATE TABLE mqtt_retained_totals (topics integer NOT NULL, bytes bigint NOT NULL);
INSERT INTO mqtt_retained_totals VALUES (0, 0)`;

export class Broker1799820000000 extends Migration {
  protected readonly statements = CHANGES;
}
