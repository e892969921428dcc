import { Migration } from './migration.js';

// A record batch has the number of its records at byte 57.
const CHANGES = `
ALTER TABLE outbox RENAME records TO payload;
ALTER TABLE outbox RENAME locked_until TO next_try_at;
ALTER TABLE outbox
  ALTER stream DROP NOT NULL,
  ADD group_id bigint REFERENCES consumer_groups ON DELETE CASCADE,
  ADD kind text,
  ADD destination text,
  ADD target json,
  ADD content_type text,
  ADD items integer,
  ADD part_items integer,
  ADD request_id uuid NOT NULL DEFAULT gen_random_uuid(),
  ADD tries integer NOT NULL DEFAULT 0,
  ADD refusals integer NOT NULL DEFAULT 0,
  ADD problem text;

UPDATE outbox SET kind = 'stream', destination = stream, target = json_build_object('partitions', partitions),
                  items = ('x' || encode(substr(payload, 58, 4), 'hex'))::bit(32)::integer
FROM streams WHERE name = stream;

INSERT INTO outbox (kind, origin, group_id, destination, target, content_type, payload, items,
                    request_id, tries, next_try_at, problem, kept_since)
SELECT 'webhook', group_id, group_id, output, target, content_type, convert_to(body, 'UTF8'), events,
       request_id, tries, next_try_at, problem, kept_since
FROM webhook_outbox ORDER BY id;
DROP TABLE webhook_outbox;

ALTER TABLE outbox ALTER kind SET NOT NULL, ALTER destination SET NOT NULL, ALTER target SET NOT NULL, ALTER items SET NOT NULL;
DROP INDEX outbox_origin_stream_id_idx;
CREATE INDEX ON outbox (kind, origin, destination, id);
CREATE INDEX ON outbox (kept_since) WHERE group_id IS NOT NULL;

ALTER TABLE tasks ADD withheld jsonb NOT NULL DEFAULT '{}';
UPDATE tasks SET withheld = jsonb_build_object('command', withheld_commands, 'patch', withheld_patches);
ALTER TABLE tasks DROP withheld_commands, DROP withheld_patches;
`;

export class OneOutbox1799798400000 extends Migration {
  protected readonly statements = CHANGES;
}
