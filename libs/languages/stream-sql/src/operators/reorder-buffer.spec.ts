import { expect, test } from 'vitest';
import { Engine } from '../run/engine.js';
import { plan, recordOf, run } from '../testing/run.js';
import { toJson } from '../values/json-writer.js';

const QUERY = `SELECT a.v AS a, b.v AS b INTO pairs FROM a JOIN b ON a.k = b.k AND DATEDIFF(second, a, b) BETWEEN 0 AND 5
               SELECT LAG(v) OVER (LIMIT DURATION(second, 5)) AS before INTO lags FROM a`;

function engineOn(query, state) {
  const [planned, rows] = [plan(query), []];
  const sink = { write: (_, record, { cause }) => rows.push([toJson(record), cause]), fail: expect.unreachable };
  return { planned, rows, engine: new Engine(planned, { sink, policy: { name: 'exact' }, state }) };
}

const saved = (engine, state = []) =>
  new Map([...new Map([...state, ...engine.takeChanges()])].filter(([, text]) => text !== null));

test('rows that wait in state of format 1 are moved, and give their results', () => {
  const formatOne = new Map([
    [
      'pairs/join0/waiting/0',
      '[{"values":[{"$":"record","of":[["k",1],["v",1]]},null,1000000],"time":1000000,"cause":{"stream":"a","partition":0,"offset":0,"arrivalMs":1000},"side":"left"},{"values":[null,null,null,{"$":"record","of":[["k",1],["v",2]]},null,2000000],"time":2000000,"cause":{"stream":"b","partition":0,"offset":1,"arrivalMs":2000},"side":"right"}]',
    ],
    [
      'lags/analytic0/waiting/0',
      '[{"values":[{"$":"record","of":[["k",1],["v",1]]}],"time":1000000,"cause":{"stream":"a","partition":0,"offset":0,"arrivalMs":1000}},{"values":[{"$":"record","of":[["k",1],["v",3]]}],"time":3000000,"cause":{"stream":"a","partition":0,"offset":2,"arrivalMs":3000}}]',
    ],
  ]);
  const moved = saved(engineOn(QUERY, formatOne).engine, formatOne);
  expect([...moved.keys()].sort()).toEqual(['lags/analytic0/lineups/0', 'pairs/join0/lineups/0', 'progress']);
  for (const state of [formatOne, moved]) {
    const { engine, rows } = engineOn(QUERY, state);
    engine.finish(() => false);
    expect(rows.map(([json, { offset }]) => `${json} ${offset}`)).toEqual([
      '{"before":null} 0',
      '{"a":1,"b":2} 1',
      '{"before":1} 2',
    ]);
  }
});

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
