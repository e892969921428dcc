import { z } from 'zod';
import { StartPointInput } from '#core/api';
import { must, wholeNumber } from '#core/base';
import { deviceIdOf, type LogRecord } from '#core/events';

const count = (min: number, max?: number) => wholeNumber(min, max).optional();

export const EventQuery = z
  .strictObject({
    from: StartPointInput.optional().describe('Defaults to "earliest", and for a live tail to "latest".'),
    last: count(1, 10_000).describe('In place of "from": so many before the end of each partition.'),
    partition: count(0),
    offset: count(0).describe('In place of "from", with "partition".'),
    before: count(0).describe('Only events with a lower offset.'),
    limit: count(1, 100_000).describe('Defaults to 1000, and for a live tail to none.'),
    deviceId: z.string().min(1).max(128).optional(),
    contains: z.string().min(1).max(1024).optional().describe('Text in the key, the properties or the body.'),
    perSecond: count(1).describe(
      'A sample: at most so many events for each second of arrival. A tail counts the rest in events named "skipped".',
    ),
  })
  .refine(
    ({ from, last, offset }) => [from, last, offset].filter((start) => start !== undefined).length < 2,
    'Expected one of from, last and offset',
  )
  .refine(({ offset, partition }) => offset === undefined || partition !== undefined, 'An offset needs a partition');
export type EventQuery = z.output<typeof EventQuery>;

/** Partitions are read unevenly, so a second's count is kept for a while. */
const SECONDS_REMEMBERED = 4096;

/** Picks from each batch what a query asks for, and counts what its sample leaves out. */
export function selecting({ deviceId, contains, before = Infinity, perSecond = Infinity }: EventQuery) {
  const shown = new Map<number, number>();
  const matches = (record: LogRecord) =>
    record.offset < before &&
    (deviceId === undefined || deviceIdOf(record) === deviceId) &&
    (contains === undefined || [record.body, record.headers, record.key].some((bytes) => bytes?.includes(contains)));
  const isSampled = ({ arrivalMs }: LogRecord) => {
    const second = Math.floor(arrivalMs / 1000);
    const count = (shown.get(second) ?? 0) + 1;
    if (shown.set(second, count).size > SECONDS_REMEMBERED)
      shown.delete(must(shown.keys().next().value, 'a full map has a key'));
    return count <= perSecond;
  };
  return (batch: readonly LogRecord[]) => {
    const matching = batch.filter(matches);
    const records = perSecond === Infinity ? matching : matching.filter(isSampled);
    return { records, skipped: matching.length - records.length };
  };
}
