import { describe, expect, test } from 'vitest';
import { admit, nextDelivery } from './queue-rules.js';

const NOW = 1_000_000;
const limits = { commandTtlSeconds: 100, commandMaxDeliveries: 3, maxCommandBytes: 8, maxPendingCommands: 3 };
const pending = (id, more) => ({
  id,
  key: null,
  deliveries: 0,
  connection: null,
  lockedUntilMs: null,
  expiresAtMs: NOW + 1,
  ...more,
});
const inFlight = { deliveries: 1, connection: 7, lockedUntilMs: NOW + 500 };
const request = (body, { ago = 0, ...more } = {}) => ({
  deviceId: 'd',
  body: Buffer.from(body),
  cause: { arrivalMs: NOW - ago * 1000 },
  ...more,
});
const gapped = (body, ago) => request(body, { ago, minGapSeconds: 60 });
const keyed = (body, more) => request(body, { key: 'fan', ...more });
const fates = (settled) => settled.map(({ id, state }) => `${id} ${state}`);

describe('admit', () => {
  test.each([
    [
      'a key replaces what is queued under it',
      { pending: [pending(1, { key: 'fan' }), pending(2)] },
      [keyed('ON'), keyed('OFF')],
      ['1 replaced', 'ON replaced', 'OFF queued'],
    ],
    [
      'a command in flight is not replaced',
      { pending: [pending(1, { key: 'fan', ...inFlight })] },
      [keyed('OFF')],
      ['OFF queued'],
    ],
    [
      'a repeated message id is one command',
      { knownMessageIds: ['a'] },
      ['a', 'b', 'b'].map((messageId) => request(messageId, { messageId })),
      ['b queued'],
    ],
    ['a gap holds back a repeat', {}, [gapped('ON', 61), gapped('ON', 2), gapped('ON', 1)], ['ON queued', 'ON queued']],
    [
      'a gap counts from the stored last command',
      { last: { body: Buffer.from('ON'), causedAtMs: NOW - 59_999 } },
      [gapped('ON', 0)],
      [],
    ],
    [
      'one that never went out holds back no live one',
      {},
      [request('ON', { ago: 5, minGapSeconds: 60, ttlSeconds: 3 }), gapped('ON', 0)],
      ['ON expired', 'ON queued'],
    ],
    ['but it does hold back its like', { device: undefined }, [gapped('ON', 1), gapped('ON', 0)], ['ON undeliverable']],
    [
      "one that the device's profile cannot receive replaces no other",
      { device: { topicProfile: { name: 'tasmota' } }, pending: [pending(1, { key: 'fan' })] },
      [keyed('NONE'), keyed('WRONG', { topic: 'stat/d/POWER' }), request('ON', { topic: 'cmnd/d/POWER' })],
      ['NONE undeliverable', 'WRONG undeliverable', 'ON queued'],
    ],
    [
      'ON, OFF, ON all go out',
      {},
      [gapped('ON', 3), gapped('OFF', 2), gapped('ON', 1)],
      ['ON queued', 'OFF queued', 'ON queued'],
    ],
    [
      'time to live counts from the cause',
      {},
      [request('old', { ago: 100 }), request('new', { ago: 99 })],
      ['old expired', 'new queued'],
    ],
    ['a full queue refuses', { pending: [1, 2, 3].map((id) => pending(id)) }, [request('x')], ['x undeliverable']],
    [
      'replacing makes room',
      { pending: [pending(1), pending(2), pending(3, { key: 'fan' })] },
      [keyed('x')],
      ['3 replaced', 'x queued'],
    ],
    [
      'expiry makes room',
      { pending: [pending(1, { expiresAtMs: NOW }), pending(2), pending(3)] },
      [request('x')],
      ['1 expired', 'x queued'],
    ],
    [
      'one that is too large replaces nothing',
      { pending: [pending(1, { key: 'fan' })] },
      [keyed('123456789')],
      ['123456789 undeliverable'],
    ],
    ['an unknown device', { device: undefined }, [request('x')], ['x undeliverable']],
  ])('%s', (_, inbox, requests, expected) => {
    const { admitted, settled } = admit(
      { device: { topicProfile: null }, pending: [], knownMessageIds: [], ...inbox },
      requests,
      limits,
      NOW,
    );
    expect([...fates(settled), ...admitted.map(({ request, state }) => `${request.body} ${state}`)]).toEqual(expected);
  });
});

describe('nextDelivery on connection 7', () => {
  test.each([
    ['the oldest goes first', [pending(1), pending(2)], { kind: 'send', id: 1 }, []],
    ['one is in flight at a time', [pending(1, inFlight), pending(2)], { kind: 'wait', ms: 500 }, []],
    ['it goes again after the lock', [pending(1, { ...inFlight, lockedUntilMs: NOW })], { kind: 'send', id: 1 }, []],
    [
      "an older connection's lock does not count",
      [pending(1, { ...inFlight, connection: 6 })],
      { kind: 'send', id: 1 },
      [],
    ],
    [
      'an unanswered one gives way to a later one of its key',
      [pending(1, { ...inFlight, connection: 6, key: 'k' }), pending(2, { key: 'k' })],
      { kind: 'send', id: 2 },
      ['1 replaced'],
    ],
    [
      'spent ones are passed over',
      [pending(1, { expiresAtMs: NOW }), pending(2, { deliveries: 3 })],
      { kind: 'empty' },
      ['1 expired', '2 rejected'],
    ],
  ])('%s', (_, queue, expected, settledFates) => {
    const { next, settled } = nextDelivery(queue, 7, limits, NOW);
    expect([next, fates(settled)]).toEqual([expected, settledFates]);
  });
});
