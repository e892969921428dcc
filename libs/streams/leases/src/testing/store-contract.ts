import { expect, test } from 'vitest';

export const checkpoint = (number, changes = {}) => ({
  number,
  positions: [{ stream: 's', partition: 0, offset: number, liveFrom: 0, origins: {} }],
  state: [],
  effects: [],
  withheld: {},
  deadLetters: [],
  replayedDeadLetterIds: [],
  gaps: [],
  ...changes,
});

/** `setUp` gives a store that holds one group of one task, and the kind of worker that runs it. */
export function testStoreContract(setUp) {
  const LIVE = 60_000;
  const EXPIRED = -1;

  async function claimed() {
    const { store, kind } = await setUp();
    const [a, b] = ['a', 'b'].map((name) => ({ id: `${kind}-${name}`, kind }));
    const [lease] = await store.claim(a, (await store.renew(a, LIVE)).tasks);
    const take = async (worker) => store.claim(worker, (await store.renew(worker, LIVE)).tasks);
    return { store, a, b, lease, take };
  }

  test('a worker that owns nothing still counts, and cannot take a live lease', async () => {
    const { store, a, b, take } = await claimed();
    expect(await take(b)).toEqual([]);
    const view = await store.renew(a, LIVE);
    expect([view.workers.toSorted(), view.tasks.map(({ owner }) => owner)]).toEqual([[a.id, b.id], [a.id]]);
  });

  test('of two claims on one view, one wins', async () => {
    const { store, a, b, lease } = await claimed();
    await store.release(lease);
    const { tasks } = await store.renew(b, LIVE);
    expect((await Promise.all([store.claim(a, tasks), store.claim(b, tasks)])).flat()).toHaveLength(1);
  });

  test.each([
    ['runs out', ({ store, a }) => store.renew(a, EXPIRED)],
    ['is released', ({ store, lease }) => store.release(lease)],
    ['loses its worker', ({ store, a }) => store.leave(a)],
  ])('a lease that %s passes on with its checkpoint, and is fenced', async (_, end) => {
    const world = await claimed();
    const { store, lease, b, take } = world;
    await store.commit(lease, checkpoint(1, { state: [['k\0é', Buffer.from('kept')]] }));
    await end(world);
    const [next] = await take(b);

    expect(await store.commit(lease, checkpoint(2, { state: [['k\0é', Buffer.from('stale')]] }))).toBe(false);
    expect(await store.load(lease)).toBeUndefined();
    await store.release(lease);
    expect(await store.load(next)).toMatchObject({
      checkpoint: 1,
      positions: [{ offset: 1 }],
      state: new Map([['k\0é', Buffer.from('kept')]]),
    });
  });

  test('a commit that is repeated stores nothing, and one out of turn is refused', async () => {
    const { store, lease } = await claimed();
    const commit = (number, ...state) => store.commit(lease, checkpoint(number, { state }));
    expect(await commit(1, ['a', Buffer.from('1')], ['b', Buffer.from('1')])).toBe(true);
    expect(await commit(1, ['a', Buffer.from('again')])).toBe(true);
    expect(await commit(3, ['a', Buffer.from('early')])).toBe(false);
    expect(await commit(2, ['b', null])).toBe(true);
    expect((await store.load(lease)).state).toEqual(new Map([['a', Buffer.from('1')]]));
  });
}
