import type { QueryRunner } from 'typeorm';
import { Migration } from './migration.js';

// Times are doubles, so that a version that still holds can end at Infinity.
const TABLES = `
CREATE TABLE data_set_joins (
  group_id bigint NOT NULL REFERENCES consumer_groups ON DELETE CASCADE,
  name text NOT NULL,
  PRIMARY KEY (group_id, name)
);

CREATE TABLE versioned_data_sets (
  definition_id bigint PRIMARY KEY REFERENCES definitions ON DELETE CASCADE,
  view_name text NOT NULL,
  since_ms double precision NOT NULL DEFAULT 0,
  changed_ms double precision NOT NULL DEFAULT 0
);

CREATE TABLE row_versions (
  definition_id bigint NOT NULL REFERENCES versioned_data_sets ON DELETE CASCADE,
  from_ms double precision NOT NULL,
  row_id bigint NOT NULL,
  until_ms double precision NOT NULL,
  content text,
  PRIMARY KEY (definition_id, from_ms, row_id)
);
CREATE INDEX ON row_versions (definition_id, until_ms);
CREATE INDEX ON row_versions (row_id) WHERE until_ms = 'Infinity';
`;

const LOCK = `hashtext('tidegate row versions'), data_set::integer`;
const NOW_MS = 'floor(extract(epoch FROM clock_timestamp()) * 1000)';

// A writer holds the lock from before it reads the clock until it commits. So whoever gets the lock, and reads the clock
// then, sees every version that begins before that time.
const FUNCTIONS = `
CREATE FUNCTION note_row_versions(data_set bigint, row_ids bigint[], are_deleted boolean) RETURNS void
LANGUAGE plpgsql SET TimeZone = 'UTC' SET enable_seqscan = off SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
  head versioned_data_sets;
BEGIN
  PERFORM pg_advisory_xact_lock(${LOCK});
  UPDATE versioned_data_sets SET changed_ms = greatest(changed_ms + 1, ${NOW_MS})
    WHERE definition_id = data_set RETURNING * INTO STRICT head;
  -- The sum rules out the other indexes. By the statistics of a young data set, reading all its versions looks as cheap.
  UPDATE row_versions SET until_ms = head.changed_ms
    WHERE definition_id + 0 = data_set AND until_ms = 'Infinity' AND row_id = ANY (row_ids);
  IF are_deleted THEN
    INSERT INTO row_versions SELECT data_set, head.changed_ms, unnest(row_ids), head.changed_ms;
  ELSE
    EXECUTE format('INSERT INTO row_versions SELECT $1, $2, "_Id", $3, row_to_json(whole.*)
                    FROM %s whole WHERE "_Id" = ANY ($4)', head.view_name)
      USING data_set, head.changed_ms, 'Infinity'::double precision, row_ids;
  END IF;
END $$;

CREATE FUNCTION on_versioned_rows() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  data_set bigint := TG_ARGV[0];
BEGIN
  IF TG_WHEN = 'BEFORE' THEN
    -- Taken only after the locks on rows, it could deadlock two writers.
    PERFORM pg_advisory_xact_lock(${LOCK});
  ELSIF EXISTS (SELECT FROM changed) THEN
    PERFORM note_row_versions(data_set, ARRAY(SELECT _id FROM changed), TG_OP = 'DELETE');
  END IF;
  RETURN NULL;
END $$;

CREATE FUNCTION row_versions_known(data_set bigint)
RETURNS TABLE (since_ms double precision, changed_ms double precision, known_ms double precision)
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock_shared(${LOCK});
  RETURN QUERY SELECT head.since_ms, head.changed_ms, ${NOW_MS}::double precision - 1
    FROM versioned_data_sets head WHERE definition_id = data_set;
END $$;
`;

interface StoredJob {
  readonly id: string;
  readonly spec: { readonly inputs?: Record<string, { readonly dataSet?: string }> };
}

export class RowVersions1799812860000 extends Migration {
  protected readonly statements = TABLES + FUNCTIONS;

  /** The versions themselves begin when a `dataset-store` or a job finds these joins. */
  override async up(runner: QueryRunner): Promise<void> {
    await super.up(runner);
    const jobs = (await runner.query(`SELECT id, spec FROM consumer_groups WHERE kind = 'job'`)) as StoredJob[];
    for (const { id, spec } of jobs) {
      const names = Object.values(spec.inputs ?? {}).flatMap(({ dataSet }) => dataSet ?? []);
      await runner.query('INSERT INTO data_set_joins SELECT DISTINCT $1::bigint, unnest($2::text[])', [id, names]);
    }
  }
}
