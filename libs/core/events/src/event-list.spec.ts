import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Bytes } from '#core/scanner';
import { ByteWriter } from './bytes.js';
import { EventCursor, EventList } from './event-list.js';
import { decodeHeaders } from './headers.js';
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

test('a list of a newer format is refused', () => {
  expect(() => new EventCursor(Buffer.from([2]), '1/0')).toThrow(/newer/);
});
