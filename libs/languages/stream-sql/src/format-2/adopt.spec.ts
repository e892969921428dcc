import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { multiset, Trial } from '../testing/run.js';

/** The first release saved these states amid some events, and then gave these rows for the rest. */
const { events, cases } = JSON.parse(readFileSync(new URL('first-release.json', import.meta.url), 'utf8'));

test.each(cases)('state of format 2 goes on: $query', async ({ query, policy, state, rows }) => {
  const saved = Object.entries(state).map(([key, text]) => [key, Buffer.from(`\x02${text}`)]);
  for (const restores of [false, true]) {
    const trial = await Trial.of(query, { policy, partitions: 1, saved, restores });
    for (const { event, arrival } of events) trial.push('feed', event, { arrival, sender: event.k });
    trial.advance(1000);
    trial.save();
    expect([multiset(trial.rows), trial.failures]).toEqual([multiset(rows), []]);
    expect([...trial.saved.values()].filter(([format]) => format === 2)).toEqual([]);
  }
});
