import { expect, test } from 'vitest';
import { TidegateError } from '#core/base';
import { decodeHeaders } from '#core/events';
import { Ingress } from './ingress.js';
import { Tally } from './tally.js';

const STREAM = { name: 's', partitions: 12 };
const DEVICE = { deviceId: 'freezer', generationId: '7' };
const POLICY = { policy: 'app' };
const message = (text, more) => ({ body: Buffer.from(text), properties: { system: {}, application: [] }, ...more });

/** Its Kafka holds everything as one batch, until the test answers. */
function newIngress() {
  const kafka = { records: [] };
  const stored = new Promise((resolve, reject) => Object.assign(kafka, { resolve, reject }));
  const append = (partition, record) => (kafka.records.push({ partition, ...record }), stored);
  const tally = new Tally();
  const ingress = new Ingress({ writer: () => ({ append }) }, tally, { maxMessageBytes: 10, queueBytes: 1000 });
  const post = (sender, messages, target = STREAM) =>
    ingress.take((request) => (request.holds(messages.length), request.send(sender, target, messages)));
  const counts = () =>
    Object.fromEntries(Object.entries({ pending: tally.pending, ...tally.ended }).filter(([, count]) => count > 0));
  return { ingress, kafka, post, counts };
}

test("a key has one partition whoever sends it, and a device's id is its key", () => {
  const { ingress, kafka, post } = newIngress();
  void ingress.open(DEVICE, STREAM).send(message('a', { key: 'other' }));
  void post(DEVICE, [message('b')]);
  void post(POLICY, [message('c', { key: 'freezer' })], { ...STREAM, partition: 0 });
  expect(kafka.records.map(({ key, partition }) => `${key} ${partition}`)).toEqual(Array(3).fill('freezer 2'));
});

test('messages with no key stay together, and requests take turns unless they choose', () => {
  const { kafka, post } = newIngress();
  for (const partition of [undefined, undefined, 9])
    void post(POLICY, [message('a'), message('b')], { ...STREAM, partition });
  expect(kafka.records.map(({ partition }) => partition)).toEqual([0, 0, 1, 1, 9, 9]);
});

test.each([
  [DEVICE, 'iothub-connection-device-id', 'freezer'],
  [POLICY, 'tidegate-policy', 'app'],
])('the headers name %j, whatever its properties say', (sender, name, value) => {
  const { ingress, kafka } = newIngress();
  const properties = { system: {}, application: [[name, 'forged']] };
  void ingress.open(sender, STREAM).send(message('', { properties, sentBytes: 0 }));
  expect(Object.fromEntries(decodeHeaders(kafka.records[0].headers))).toMatchObject({
    [name]: value,
    [`iothub-app-${name}`]: 'forged',
  });
});

test('a request with too much is refused whole', async () => {
  const { ingress, kafka, post, counts } = newIngress();
  const properties = { system: {}, application: [['unit', 'C']] };
  expect(() => ingress.open(DEVICE, STREAM).send(message('123456', { properties }))).toThrow('had 11 bytes');
  await expect(post(DEVICE, [message('123456'), message('123456')])).rejects.toThrow('had 12 bytes');
  await expect(post(POLICY, [message('a'), message('x'.repeat(2 ** 23))])).rejects.toThrow('bytes to store');
  expect([kafka.records, counts()]).toEqual([[], { too_large: 4 }]);
});

test('a full queue refuses requests unread, and then connections, until Kafka answers', async () => {
  const { ingress, kafka, post, counts } = newIngress();
  const stored = post(POLICY, [message('x'.repeat(1000))]);
  await expect(ingress.take(expect.unreachable)).rejects.toMatchObject({ code: 'queue.full' });
  expect([ingress.isFull, ingress.takesConnections, counts()]).toEqual([true, true, { pending: 1, full: 1 }]);
  void ingress.open(POLICY, STREAM).send(message('x'.repeat(1000)));
  expect(ingress.takesConnections).toBe(false);

  kafka.resolve();
  await stored;
  expect([ingress.isFull, ingress.takesConnections, counts()]).toEqual([false, true, { stored: 2, full: 1 }]);
});

test('events that Kafka gives up, or that an earlier try stored, are counted once as refused', async () => {
  const { ingress, kafka, post, counts } = newIngress();
  const stored = post(POLICY, [message('a'), message('b')]);
  kafka.reject(new TidegateError('kafka.unavailable', 'No answer.'));
  await expect(stored).rejects.toThrow('No answer.');
  await ingress.take(async (request) => (request.holds(3), request.isRepeat()));
  expect(counts()).toEqual({ unavailable: 2, repeated: 3 });
});
