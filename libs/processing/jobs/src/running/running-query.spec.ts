import { expect, onTestFinished, test, vi } from 'vitest';
import { ownHeaders, RecordView } from '#core/events';
import { Memory, State, storedText } from '#languages/stream-sql';
import { planOf } from '../job.js';
import { WRITTEN_KEY } from '../written.js';
import { RunningQuery } from './running-query.js';

const msAt = (time) => Date.parse(`2030-01-31T${time}Z`);
const LIMITS = { maxSqlBytes: 1000, maxSqlDepth: 50, maxMessageBytes: 1000, maxJsonDepth: 9, maxJobStateBytes: 1e9 };
const PLACE = { stream: 'feed', partition: 0 };
const query = `SELECT door AS deviceId, 1 AS active INTO alarm FROM feed
               GROUP BY door, TumblingWindow(minute, 10) HAVING TIME_IN_STATE(isOpen = 1) > 300`;

/** A door opens at 07:31, the task starts at 08:01, and it runs until 08:21. */
function alarmsOf({ isHistory, backfill = false, written }) {
  const now = vi.spyOn(Date, 'now').mockReturnValue(msAt('08:01'));
  const state = new State(new Memory(2 ** 20, {}));
  onTestFinished(() => (now.mockRestore(), state.dispose()));
  if (written) state.load(WRITTEN_KEY, storedText(JSON.stringify([{ ...PLACE, ...written }])));
  state.endLoading();
  const spec = { query, inputs: {}, outputs: { alarm: { alarms: {} } } };
  const plan = planOf(spec, LIMITS);
  const readings = [{ input: plan.inputs[0], stream: { name: 'feed' } }];
  const setup = { groupId: 1, spec, plan, readings, positions: [PLACE], state, limits: LIMITS };
  const running = new RunningQuery(setup, () => isHistory);
  running.engine.restore(() => false);

  const arrivalMs = msAt('07:31');
  const body = Buffer.from('{"door":"a","isOpen":1}');
  const record = RecordView.of({ ...PLACE, offset: 0, arrivalMs, key: null, body, headers: ownHeaders({ backfill }) });
  const messages = running.messagesOf('feed');
  running.advance(arrivalMs, () => false);
  messages.add(record, isHistory || backfill, false);
  running.push(messages);
  running.advance(msAt('08:21'), () => false);
  const { checkpoint, failures } = running.takeCheckpoint();
  expect(failures.count).toBe(0);
  return {
    sent: checkpoint.effects.map(({ cause }) => new Date(cause.arrivalMs).toISOString().slice(11, 16)),
    withheld: checkpoint.withheld.alarm ?? 0,
  };
}

test('a door that was open before the job went live raises its alarm in the windows that end afterwards', () =>
  expect(alarmsOf({ isHistory: true })).toEqual({ sent: ['08:10', '08:20'], withheld: 3 }));

test.each([true, false])('backfill raises none, however long it holds (before the job: %s)', (isHistory) =>
  expect(alarmsOf({ isHistory, backfill: true })).toEqual({ sent: [], withheld: 5 }),
);

test.each([[[]], [[['alarm', msAt('08:00') * 1000]]]])(
  'a rebuild repeats no silent window and loses none (last rows: %j)',
  (lastRows) => {
    const span = { readFromMs: msAt('07:00'), readToMs: msAt('08:02'), readTo: 1 };
    const written = { ...span, untilMs: msAt('08:01'), lastRows };
    expect(alarmsOf({ isHistory: false, written })).toEqual({ sent: ['08:10', '08:20'], withheld: 0 });
  },
);
