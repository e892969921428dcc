import { expect, test } from 'vitest';
import { KafkaLink } from './kafka-link.js';

const sessionOf = (link) => link.use(async (session) => session);

test('once a call gets no answer, idle siblings connect anew, and busy ones finish', async () => {
  const timeouts = { count: 0 };
  const [silent, idle, busy] = [0, 1, 2].map(() => new KafkaLink({ brokers: ['127.0.0.1:1'] }, timeouts));
  const before = await sessionOf(idle);
  expect(await sessionOf(idle)).toBe(before);
  let answer;
  const call = busy.use((session) => new Promise((resolve) => (answer = () => resolve(session))));

  await expect(silent.use(() => new Promise(() => {}), 1)).rejects.toThrow('no answer');
  const after = await sessionOf(idle);
  expect(after).not.toBe(before);
  expect(await sessionOf(idle)).toBe(after);
  const beside = await sessionOf(busy);
  answer();
  expect(await call).toBe(beside);
});
