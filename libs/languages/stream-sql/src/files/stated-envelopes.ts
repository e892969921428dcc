import type { Envelopes, FromMessage } from '../rows/events.js';
import { describeCell } from '../rows/records.js';
import { firstRows } from '../rows/rows.js';
import { metadataOf } from '../run/metadata.js';
import { fieldOf, isRecord } from '../values/record.js';

const nothing: FromMessage = (out, row) => out.set(row, null);

/** The events of a file have no envelopes, and state what one would hold in their own fields. */
export class StatedEnvelopes implements Envelopes {
  readonly added = [];
  readonly key = nothing;
  readonly sender = nothing;

  field(): FromMessage {
    return nothing;
  }

  readonly metadata: Envelopes['metadata'] = (path, rows, events) => {
    const stated = ['IoTHub', 'User'].map((name) => events.field([name], rows, firstRows(events.size)));
    return (out, row) => {
      const [iotHub, user] = stated.map((column) => [describeCell(column, row)].find(isRecord));
      out.set(row, path.reduce(fieldOf, metadataOf(rows.causeAt(row), { iotHub, user })));
    };
  };
}
