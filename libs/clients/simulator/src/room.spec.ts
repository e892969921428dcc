import { expect, test } from 'vitest';
import { SimulatedRoom } from './room.js';

const next = (room, count) => Array.from({ length: count }, () => (room.tick(), room.reading));

test('a room that climbs is cooled by its fan, and then warms up again', () => {
  const room = new SimulatedRoom(true);
  expect(next(room, 3)).toEqual([21, 22, 23]);
  room.obey('SWITCH-ON');
  expect(next(room, 5)).toEqual([22, 21, 20, 21, 22]);
});

test('a key takes over from the climb', () => {
  const room = new SimulatedRoom(true);
  room.nudge(-1);
  expect(next(room, 2)).toEqual([19, 19]);
});
