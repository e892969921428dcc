import { expect, test } from 'vitest';
import { encodeHeaders, plainRecord, RecordView } from '#core/events';
import { Failures } from './failures.js';

test('a dead letter keeps its event after the fetched bytes are used for others', async () => {
  const cause = { stream: 's', partition: 0, offset: 7, arrivalMs: 1 };
  const event = { ...cause, key: Buffer.from('k'), body: Buffer.from('{'), headers: encodeHeaders([['a', 'b']]) };
  const [failures, current] = [new Failures(), RecordView.of(event)];
  failures.add({ cause, step: 'in', reason: 'It ends too early.', outputs: ['out'] }, current);
  current.bytes.fill(0);
  const [{ record }] = await failures.deadLetters();
  expect(plainRecord(record)).toEqual(event);
});
