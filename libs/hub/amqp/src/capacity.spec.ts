import { expect, test } from 'vitest';
import { Capacity } from './capacity.js';

function enter(capacity: Capacity) {
  const closed = new AbortController();
  const connection = { signal: closed.signal, close: () => closed.abort() };
  capacity.enter(connection);
  return connection;
}

test('a full gateway refuses a sign-in by the name of its limit, until a connection closes', () => {
  const capacity = new Capacity(1);
  const first = enter(capacity);
  capacity.admit(first);
  const second = enter(capacity);
  expect(() => capacity.admit(second)).toThrow(
    expect.objectContaining({ remedy: expect.stringContaining('TIDEGATE_MAX_AMQP_CONNECTIONS') }),
  );
  expect(() => capacity.admit(first)).not.toThrow();
  first.close();
  expect(() => capacity.admit(second)).not.toThrow();
});

test('connections without a token push out only each other', () => {
  const capacity = new Capacity(2);
  const client = enter(capacity);
  capacity.admit(client);
  const later = [enter(capacity), enter(capacity), enter(capacity)];
  expect([client, ...later].map(({ signal }) => signal.aborted)).toEqual([false, true, false, false]);
  expect(() => capacity.admit(later[2]!)).not.toThrow();
});
