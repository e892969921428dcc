import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { encodeHeaders, originHeaders, plainRecord } from '#core/events';
import { packRecords } from '#platform/kafka';
import { Lane, nextArrival } from './arrivals.js';

const stream = 's';
/** The records follow a batch's header of 61 bytes. */
const batchOf = ({ offset, arrivalMs, headers }) => ({
  records: packRecords([{ key: null, body: Buffer.alloc(0), headers }]).subarray(61),
  baseOffset: offset,
  baseTimeMs: arrivalMs,
  hasAppendTime: true,
});
const laneOver = (partition, slices, gaps = []) =>
  new Lane(
    { stream, partition, offset: 0, liveFrom: 0, origins: {} },
    () => slices[0] && { ...slices[0], batches: slices.shift().records.map(batchOf) },
    (gap) => gaps.push(gap),
  );
const recordAt = (partition, offset, arrivalMs, headers = encodeHeaders([])) => ({
  stream,
  partition,
  offset,
  arrivalMs,
  headers,
});

/** Takes a lane's next record, and notes it. */
const takeOne = (lane, taken, releaseLater) => {
  const before = taken.length;
  const add = (record, isMuted, isRelayed) => taken.push({ ...plainRecord(record), isMuted, isRelayed });
  lane.takeInto({ add, releaseLater, hasRoomFor: () => taken.length === before }, 1, Infinity, true);
};

function drain(lanes, taken) {
  for (let lane; ; takeOne(lane, taken)) if (typeof (lane = nextArrival(lanes)) === 'number') return lane;
}

test('events come in one order however unevenly partitions are fetched, and the clock passes none that is still to come', () => {
  const logs = fc.array(
    fc.array(fc.nat(20)).map((times) => times.sort((a, b) => a - b)),
    { minLength: 1, maxLength: 4 },
  );
  const fetches = fc.array(fc.tuple(fc.nat(), fc.nat(4), fc.boolean()), { maxLength: 30 });
  fc.assert(
    fc.property(logs, fetches, (logs, fetches) => {
      const partitions = logs.map((times, partition) => ({
        left: times.map((time, offset) => recordAt(partition, offset, time)),
        slices: [],
      }));
      const all = partitions.flatMap(({ left }) => left).sort((a, b) => a.arrivalMs - b.arrivalMs);
      const lanes = partitions.map(({ slices }, partition) => laneOver(partition, slices));
      const taken = [];
      for (const [choice, count, confirms] of [
        ...fetches,
        ...logs.map((_, partition) => [partition, Infinity, true]),
        [0, 0, true],
      ]) {
        const { left, slices } = partitions[choice % logs.length];
        const records = left.splice(0, count);
        if (records.length > 0) slices.push({ records, nextOffset: records.at(-1).offset + 1 });
        drain(lanes, taken);
        if (confirms)
          for (const lane of lanes) lane.confirm(stream, { ends: logs.map(({ length }) => length), completeMs: 100 });
        expect(drain(lanes, taken)).toBeLessThanOrEqual(all[taken.length]?.arrivalMs ?? 100);
        expect(lanes.map(({ position }) => position.offset)).toEqual(
          logs.map((_, own) => taken.filter(({ partition }) => partition === own).length),
        );
      }
      expect(taken).toMatchObject(all);
    }),
    { numRuns: 500 },
  );
});

test('a slice is not given back by its lane, but by whoever takes its last event', () => {
  const [release, releaseLater] = [vi.fn(), vi.fn()];
  const lane = laneOver(0, [{ records: [recordAt(0, 0, 1), recordAt(0, 1, 1)], nextOffset: 2, release }]);
  const seen = [];
  for (; lane.next; takeOne(lane, [], releaseLater)) seen.push(releaseLater.mock.calls.length);
  expect([seen, releaseLater.mock.calls, release.mock.calls]).toEqual([[0, 0], [[release]], []]);
});

test('each record says whether it is history and whether a task wrote it, and repeats are passed over', () => {
  const stamps = [null, null, null, ['1/0', 0], ['1/0', 1], ['1/0', 1], ['1/0', 2], ['2/0', 0], ['1/0', 0], null];
  const records = stamps.map((stamp) => ({
    key: null,
    body: Buffer.alloc(0),
    headers: stamp ? originHeaders({ origin: stamp[0], sequence: stamp[1] }) : encodeHeaders([]),
  }));
  const batch = { records: packRecords(records).subarray(61), baseOffset: 0, baseTimeMs: 1, hasAppendTime: true };
  const slices = [{ batches: [batch], nextOffset: 10 }];
  const lane = new Lane({ stream, partition: 0, offset: 0, liveFrom: 1, origins: {} }, () => slices.shift());
  const taken = [];
  drain([lane], taken);
  const offsets = (test) => taken.filter(test).map(({ offset }) => offset);
  expect([offsets(() => true), offsets(({ isMuted }) => isMuted), offsets(({ isRelayed }) => isRelayed)]).toEqual([
    [0, 1, 2, 3, 4, 6, 7, 9],
    [0],
    [3, 4, 6, 7],
  ]);
  expect(lane.position.origins).toEqual({ '1/0': 2, '2/0': 0 });
});

test('a record that an outbox wrote twice comes once, and a gap is reported', () => {
  const emitted = (offset, sequence) => recordAt(0, offset, offset, originHeaders({ origin: '1/0', sequence }));
  const gap = { stream, partition: 0, offset: 2, resumedAt: 7, logEnd: 9 };
  const slices = [
    { records: [emitted(0, 0), emitted(1, 1)], nextOffset: 2 },
    { records: [], nextOffset: 7, gap },
    { records: [emitted(7, 1), emitted(8, 2)], nextOffset: 9 },
  ];
  const [gaps, taken] = [[], []];
  const lane = laneOver(0, slices, gaps);
  drain([lane], taken);
  expect([taken.map(({ offset }) => offset), gaps, lane.position]).toMatchObject([
    [0, 1, 8],
    [gap],
    { offset: 9, origins: { '1/0': 2 } },
  ]);
});
