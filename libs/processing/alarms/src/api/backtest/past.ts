// The past as batches of records, from a stream or from a data set.
import { itemAt } from '#core/base';
import { deviceHeaders, encodeHeaders, RecordView, type Slice } from '#core/events';
import type { TimedRow } from '#data/data-sets';
import type { EventLog } from '#platform/kafka';
import { Lane, nextArrival } from '#streams/groups';
import { Batch } from '../../running/batch.js';

export interface Range {
  readonly from: Date | 'earliest';
  readonly to: Date;
}

export async function* recordsOfStream(
  eventLog: EventLog,
  stream: string,
  { from, to }: Range,
): AsyncGenerator<RecordView[]> {
  const starts = await eventLog.offsetsAt(stream, from);
  const ends = await eventLog.offsetsAt(stream, to);
  const readers = starts.map((offset, partition) => {
    const fetched: Slice[] = [];
    const position = { stream, partition, offset, liveFrom: 0, origins: {} };
    const slices = eventLog.slicesIn({ ...position, end: itemAt(ends, partition) });
    return { fetched, slices, lane: new Lane(position, () => fetched.shift()) };
  });
  const lanes = readers.map(({ lane }) => lane);
  for (let untilMs = -Infinity; untilMs < Infinity;) {
    for (const { lane, fetched, slices } of readers) {
      if (lane.next || lane.completeMs === Infinity) continue;
      const next = await slices.next();
      if (next.done) lane.completeMs = Infinity;
      else fetched.push(next.value);
    }
    const batch = new Batch(() => nextArrival(lanes), lanes.length === 1);
    yield batch.records.filter(({ arrivalMs }) => arrivalMs < to.getTime());
    untilMs = batch.untilMs;
  }
}

const NO_SENDER = encodeHeaders([]);

export async function* recordsOfRows(
  dataSet: string,
  batches: AsyncIterable<TimedRow[]>,
): AsyncGenerator<RecordView[]> {
  const headersByDevice = new Map<string, Buffer>();
  const headersOf = (deviceId: string) => {
    const headers =
      headersByDevice.get(deviceId) ?? deviceHeaders({ deviceId, generationId: '0' }, { system: {}, application: [] });
    headersByDevice.set(deviceId, headers);
    return headers;
  };
  for await (const rows of batches)
    yield rows.map(({ atMs, deviceId, json }) =>
      RecordView.of({
        stream: dataSet,
        partition: 0,
        offset: 0,
        arrivalMs: atMs,
        key: null,
        headers: deviceId === null ? NO_SENDER : headersOf(deviceId),
        body: Buffer.from(json),
      }),
    );
}
