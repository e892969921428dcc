import { Migration } from './migration.js';

// The tables of the data sets themselves follow from their definitions, so the services that own them convert those.
const TABLES = `
CREATE TABLE data_set_tables (
  definition_id bigint PRIMARY KEY REFERENCES definitions ON DELETE CASCADE,
  optional_columns text[] NOT NULL,
  old_rows bigint,
  moved_rows bigint NOT NULL DEFAULT 0,
  moved_id bigint NOT NULL DEFAULT 0
);

CREATE TABLE data_set_partitions (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  definition_id bigint NOT NULL REFERENCES data_set_tables ON DELETE CASCADE,
  from_ms double precision NOT NULL,
  until_ms double precision NOT NULL,
  first_arrival_ms double precision NOT NULL,
  last_arrival_ms double precision,
  behind_at timestamptz,
  packing_at timestamptz,
  packed_pages integer NOT NULL DEFAULT 0,
  UNIQUE (definition_id, until_ms)
);

CREATE TABLE unsummarised_hours (
  definition_id bigint NOT NULL REFERENCES data_set_tables ON DELETE CASCADE,
  hour timestamptz NOT NULL,
  writer text NOT NULL,
  written_rows bigint NOT NULL,
  series text[],
  first_noted_at timestamptz NOT NULL DEFAULT now(),
  last_noted_at timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (definition_id, hour, writer)
) WITH (fillfactor = 50);

ALTER TABLE data_sets._columns
  ADD is_series boolean NOT NULL DEFAULT false,
  ADD is_summarised boolean NOT NULL DEFAULT false;
`;

export class History1799900000000 extends Migration {
  protected readonly statements = TABLES;
}
