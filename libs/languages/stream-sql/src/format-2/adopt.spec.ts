import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { multiset, Trial } from '../testing/run.js';

/** The first release saved these states amid some events, and then gave these rows for the rest. */
const { events, cases } = JSON.parse(readFileSync(new URL('first-release.json', import.meta.url), 'utf8'));
const savedOf = (state) => Object.entries(state).map(([key, text]) => [key, Buffer.from(`\x02${text}`)]);

test.each(cases)('state of format 2 goes on: $query', async ({ query, policy, state, rows }) => {
  const saved = savedOf(state);
  for (const restores of [false, true]) {
    const trial = await Trial.of(query, { policy, partitions: 1, saved, restores });
    for (const { event, arrival } of events) trial.push('feed', event, { arrival, sender: event.k });
    trial.advance(1000);
    trial.save();
    expect([multiset(trial.rows), trial.failures]).toEqual([multiset(rows), []]);
    expect([...trial.saved.values()].filter(([format]) => format === 2)).toEqual([]);
  }
});

test('a row that had failed in format 2 does not fail again', async () => {
  const { query, state } = cases.find(({ query }) => query.includes('SlidingWindow'));
  const parts = 'output/window0/parts/0';
  const huge = state[parts].replace(/"sum":(7|3.25),"count":1,"isFloat":\w+/g, '"sum":1e308,"count":1,"isFloat":true');
  const trial = await Trial.of(query, { partitions: 1, saved: savedOf({ ...state, [parts]: huge }) });
  trial.save();
  expect(trial.failures).toEqual([]);
});

test('a waiting row of format 2 that fails is reported', async () => {
  const { query, state } = cases.find(({ query }) => query.includes('LEFT JOIN'));
  const { 'output/join0/held/0': _, ...waiting } = state;
  const trial = await Trial.of(query.replace('a.k = b.k', 'a.n / (a.n - 16) = b.n'), {
    partitions: 1,
    saved: savedOf(waiting),
  });
  expect(trial.failures).toMatchObject([{ cause: { offset: 16 } }]);
});
