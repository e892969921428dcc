import { expect, test } from 'vitest';
import { newTwin } from '#core/device-model';
import { StepTwins } from './twins.js';

function twinsWithReads() {
  const reads = [];
  const { tags, version, ...properties } = newTwin({ desired: { a: 1 } }, new Date(0));
  const twins = new StepTwins(async (ids) => {
    reads.push(ids);
    return ids.map((deviceId) => (deviceId === 'nobody' ? null : { deviceId, tags, version, properties }));
  });
  return { twins, reads };
}

test('calls made together are one read, and a twin is read once', async () => {
  const { twins, reads } = twinsWithReads();
  const found = await Promise.all(['a', 'nobody', 'b', 'a'].map((id) => twins.get(id)));
  await twins.get('b');
  expect(found.map((twin) => twin?.deviceId)).toEqual(['a', undefined, 'b', 'a']);
  expect(reads).toEqual([['a', 'nobody', 'b']]);
});

test('a read has at most 1,000 twins', async () => {
  const { twins, reads } = twinsWithReads();
  const ids = Array.from({ length: 2001 }, (_, index) => `d${index}`);
  expect((await Promise.all(ids.map((id) => twins.get(id)))).map(({ deviceId }) => deviceId)).toEqual(ids);
  expect(reads.map(({ length }) => length)).toEqual([1000, 1000, 1]);
});

test("a twin shows the step's patches, but not one that is refused or a change in place", async () => {
  const { twins } = twinsWithReads();
  twins.note({ clientId: 'a', patch: '{"b":2}' });
  (await twins.get('a')).properties.desired.a = 9;
  twins.note({ clientId: 'a', patch: '{"bad name":3,"b":4}' });
  expect((await twins.get('a')).properties.desired).toMatchObject({ a: 1, b: 2, $version: 2 });
});

test('a failed read is an outage, and no fault of an event', async () => {
  const twins = new StepTwins(() => Promise.reject(new Error('down')));
  await expect(twins.get('a')).rejects.toMatchObject({ retryable: true, message: 'Cannot read twins: down' });
});
