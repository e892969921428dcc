// The past as records, from a stream or from a data set.
import { getOrAdd, itemAt } from '#core/base';
import { afterVarint, ByteWriter, deviceHeaders, encodeHeaders, RecordView, varintAt } from '#core/events';
import { Bytes } from '#core/scanner';
import type { TimedRow } from '#data/data-sets';
import type { EventLog } from '#platform/kafka';
import { PastLanes, type Taker } from '#streams/groups';
import { RECORDS } from '../../running/batch.js';

export interface Range {
  readonly from: Date | 'earliest';
  readonly to: Date;
}

/** These are some records in a row. They must be taken before the next stretch is asked for. */
export interface Stretch {
  readonly firstMs: number;
  addTo(taker: Taker): void;
}

export async function* pastOfStream(eventLog: EventLog, stream: string, { from, to }: Range): AsyncGenerator<Stretch> {
  const past = await PastLanes.between(eventLog, [stream], from === 'earliest' ? new Date(0) : from, to);
  for (let firstMs; (firstMs = await past.nextMs()) !== undefined;)
    yield { firstMs, addTo: (taker) => past.gather(new Map([[stream, taker]]), RECORDS, true) };
}

const USUAL_RECORD_BYTES = 256;

export async function* pastOfRows(dataSet: string, batches: AsyncIterable<TimedRow[]>): AsyncGenerator<Stretch> {
  const headersByDevice = new Map<string | null, Bytes>();
  const headersOf = (deviceId: string | null) =>
    getOrAdd(headersByDevice, deviceId, () => new Bytes(senderHeaders(deviceId)));

  // The records share one buffer and one view, since a buffer for each would cost more than the rule.
  function add(rows: readonly TimedRow[], taker: Taker): void {
    const writer = new ByteWriter(USUAL_RECORD_BYTES * rows.length);
    const ends = rows.map(({ deviceId, json }) => {
      const headers = headersOf(deviceId);
      return writer.varString(json).copy(headers, 0, headers.buffer.length).length;
    });
    const record = new RecordView(dataSet, 0, 0, NaN, writer.finish(), -1, 0, 0, 0, 0);
    rows.forEach(({ atMs }, index) => {
      record.arrivalMs = atMs;
      record.keyEnd = record.end;
      record.bodyAt = afterVarint(record.bytes, record.keyEnd);
      record.headersAt = record.bodyAt + varintAt(record.bytes, record.keyEnd);
      record.end = itemAt(ends, index);
      taker.add(record, false, false);
    });
  }
  for await (const rows of batches) if (rows[0]) yield { firstMs: rows[0].atMs, addTo: (taker) => add(rows, taker) };
}

const senderHeaders = (deviceId: string | null) =>
  deviceId === null
    ? encodeHeaders([])
    : deviceHeaders({ deviceId, generationId: '0' }, { system: {}, application: [] });
