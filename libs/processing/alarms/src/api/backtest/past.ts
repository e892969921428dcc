// The past as batches of records, from a stream or from a data set.
import { deviceHeaders, encodeHeaders, RecordView } from '#core/events';
import type { TimedRow } from '#data/data-sets';
import type { EventLog } from '#platform/kafka';
import { PastLanes } from '#streams/groups';
import { Batch, RECORDS } from '../../running/batch.js';

export interface Range {
  readonly from: Date | 'earliest';
  readonly to: Date;
}

export async function* recordsOfStream(
  eventLog: EventLog,
  stream: string,
  { from, to }: Range,
): AsyncGenerator<RecordView[]> {
  const past = await PastLanes.between(eventLog, [stream], from === 'earliest' ? new Date(0) : from, to);
  while ((await past.nextMs()) !== undefined)
    yield past.gather(new Map([[stream, new Batch()]]), RECORDS, true).records;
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
