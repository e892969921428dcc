import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Bytes } from '#core/scanner';
import { ByteWriter } from './bytes.js';
import { EventCursor, EventList } from './event-list.js';
import { decodeHeaders, encodeHeaders } from './headers.js';
import { RecordView } from './record-cursor.js';
import { originHeaders, ownHeaders } from './record-format.js';

const HEADERS = [
  ownHeaders({}),
  ownHeaders({ contentType: 'application/json', backfill: true }),
  ownHeaders({ properties: Array.from({ length: 62 }, (_, index) => [`näme${index}`, index ? 'x' : null]) }),
];
const bytes = fc.uint8Array({ maxLength: 400, size: 'max' }).map((array) => Buffer.from(array));
const event = fc.record({ key: fc.option(bytes), body: bytes, headers: fc.constantFrom(...HEADERS) });

test('events come out as they went in, numbered from the first sequence', () => {
  const first = fc.constantFrom(0, 7, 95, 1095, 99_999_999_999_995);
  fc.assert(
    fc.property(fc.array(event, { maxLength: 20 }), first, (events, sequence) => {
      const list = new EventList();
      const reused = new Bytes(Buffer.alloc(1000));
      for (const { key, body, headers } of events) {
        const [end, keyEnd] = [3 + body.copy(reused.buffer, 3), 500 + (key?.copy(reused.buffer, 500) ?? 0)];
        list.add(headers, 5, reused, 3, end, key ? reused : undefined, 500, keyEnd);
      }
      expect([...list]).toEqual(events.map((each) => ({ ...each, arrivalMs: 5 })));

      const cursor = new EventCursor(list.numberedFrom(sequence), '12/3');
      for (const [index, { key, body, headers }] of events.entries()) {
        expect(cursor.advance()).toBe(true);
        const origin = originHeaders({ origin: '12/3', sequence: sequence + index });
        expect(decodeHeaders(cursor.headers)).toEqual([origin, headers].flatMap(decodeHeaders));
        const written = new ByteWriter();
        cursor.writeTo(written);
        expect(written.finish()).toEqual(new ByteWriter().varBytes(key).varBytes(body).raw(cursor.headers).finish());
        expect(cursor.size).toBe(written.length);
      }
      expect(cursor.advance()).toBe(false);
    }),
    { seed: 1, numRuns: 50 },
  );
});

test("a copy has its record's headers, but for the hub's own notes", () => {
  const name = fc.constantFrom('tidegate-format', 'tidegate-', 'tidegate', 'Tidegate-x', 'a', 'n'.repeat(70));
  const headers = fc.array(fc.tuple(name, fc.option(fc.string({ maxLength: 300, size: 'max' }))));
  fc.assert(
    fc.property(event, headers, fc.boolean(), ({ key, body }, headers, backfill) => {
      const list = new EventList();
      list.addRecord({ key, body, headers: HEADERS[1] });
      list.addCopy(RecordView.of({ key, body, headers: encodeHeaders(headers), arrivalMs: 7 }), backfill);
      list.addRecord({ key, body, headers: HEADERS[1] });
      const [, copy, next] = list;
      expect([copy.key, copy.body, next.headers]).toEqual([key, body, HEADERS[1]]);
      expect(decodeHeaders(copy.headers)).toEqual([
        ...decodeHeaders(ownHeaders({ backfill, sentAtMs: 7 })),
        ...headers.filter(([name]) => !name.startsWith('tidegate-')),
      ]);
    }),
    { seed: 1, numRuns: 50 },
  );
});

test('a list of a newer format is refused', () => {
  expect(() => new EventCursor(Buffer.from([2]), '1/0')).toThrow(/newer/);
});
