import { setImmediate } from 'node:timers/promises';

/** Leases, commits and other jobs get their turn after so much work. */
export const TURN_MS = 10;
/** A task that is done within this keeps up with its events, and must not wait behind those that do not. */
const BRIEF_MS = 1;

let lastInLine: Promise<void> = Promise.resolve();

/** Sockets are served between any two long turns. Otherwise each reply of Postgres would wait for a turn of every job. */
export const nextTurnAfter = (workedMs: number): Promise<void> =>
  workedMs < BRIEF_MS ? setImmediate() : (lastInLine = lastInLine.then(() => setImmediate()));
