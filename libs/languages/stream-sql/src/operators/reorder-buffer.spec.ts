import { expect, test } from 'vitest';
import { Engine } from '../run/engine.js';
import { plan, recordOf, run } from '../testing/run.js';
import { toJson } from '../values/json-writer.js';

function engineOn(query, state) {
  const [planned, rows] = [plan(query), []];
  const sink = { write: (_, record, { cause }) => rows.push([toJson(record), cause]), fail: expect.unreachable };
  return { planned, rows, engine: new Engine(planned, { sink, policy: { name: 'exact' }, state }) };
}

const saved = (engine, state = []) =>
  new Map([...new Map([...state, ...engine.takeChanges()])].filter(([, text]) => text !== null));

test('rows of one time come back whole and in order, across checkpoints, whatever their shapes and causes', () => {
  const query = 'SELECT *, ISFIRST(second, 1) AS first FROM feed';
  const texts = ['{"a":2.0,"b":{"c":[1]}}', '{"a":1,"a":9007199254740993}', '{}', '{"$":"float"}'];
  const events = Array.from({ length: 300 }, (_, offset) => ({
    record: recordOf(texts[(offset >> 2) % texts.length]),
    cause: {
      stream: 'feed',
      partition: offset % 7 ? 0 : 1,
      offset,
      arrivalMs: 5,
      sender: offset % 3 ? `s${offset}` : undefined,
      element: offset % 11 ? undefined : 2,
      isMuted: offset % 13 ? undefined : true,
    },
  }));
  let [state, opened] = [new Map(), engineOn(query)];
  for (const event of events) {
    opened.engine.push(opened.planned.inputs[0], event);
    if (event.cause.offset % 100 === 10) state = saved(opened.engine, state);
    if (event.cause.offset === 110) opened = engineOn(query, state);
  }
  const { engine, rows } = engineOn(query, saved(opened.engine, state));
  engine.finish(() => false);
  expect(rows.map(([json, cause]) => [json.replace(/,?"first":\d/, ''), cause])).toEqual(
    events.map(({ record, cause }) => [toJson(record), cause]),
  );
});

test('however many rows share a time, a page holds few of them', () => {
  const { engine, planned } = engineOn('SELECT LAG(v) OVER (LIMIT DURATION(second, 5)) AS before FROM feed');
  for (let offset = 0; offset < 1280; offset++)
    engine.push(planned.inputs[0], { record: recordOf({ v: 1 }), cause: { stream: 'feed', offset, arrivalMs: 5 } });
  expect(engine.state.changedPages).toBe(10);
});

test('a join pairs the many rows of one time, whichever side comes first', async () => {
  const ts = '2030-01-31T08:00:00Z';
  const feed = Array.from({ length: 400 }, (_, id) => ({ ts, id, k: id % 90, isLeft: id % 7 === 0 }));
  const { rows } = await run(
    `WITH a AS (SELECT id, k FROM feed TIMESTAMP BY ts WHERE isLeft), b AS (SELECT id, k FROM feed TIMESTAMP BY ts WHERE NOT isLeft)
     SELECT a.id AS a, b.id AS b FROM a JOIN b ON a.k = b.k AND DATEDIFF(second, a, b) BETWEEN 0 AND 5`,
    feed,
  );
  const pairs = feed.flatMap((a) =>
    feed.filter((b) => a.isLeft && !b.isLeft && a.k === b.k).map((b) => `${a.id} ${b.id}`),
  );
  expect(rows.map(({ a, b }) => `${a} ${b}`).sort()).toEqual(pairs.sort());
});
