import { expect, test } from 'vitest';
import { deviceRecord } from '../testing/memory-log.js';
import { ProcessorRunner } from './runner.js';

const task = { id: 't', partitions: [{ stream: 's', partition: 0 }], signal: new AbortController().signal };
const stored = (json) => Buffer.from(`\x01${json}`);

async function outcomeOf(processEvents, state = {}) {
  const runner = new ProcessorRunner(
    { processEvents },
    { settings: {}, log: console, maxJsonDepth: 64, maxMessageBytes: 10 },
  );
  await runner.open(task, new Map(Object.entries(state)));
  return runner.process(
    task,
    ['a', 'b', 'c'].map((id) => deviceRecord(id, {})),
  );
}

test('a checkpoint holds what changed, in format 1, and nothing that was only read', async () => {
  const before = { read: stored('1'), same: stored('2'), mutated: stored('[]'), gone: stored('3') };
  const { state } = await outcomeOf(({ state }) => {
    state.get('read');
    state.set('same', 2);
    state.get('mutated').push('x');
    state.delete('gone');
    state.set('new', null);
    expect(state.keys()).toEqual(['read', 'same', 'mutated', 'new']);
  }, before);
  expect(state).toEqual([
    ['mutated', stored('["x"]')],
    ['gone', null],
    ['new', stored('null')],
  ]);
});

test('state in a later format is refused, not misread', async () => {
  await expect(outcomeOf(() => {}, { k: Buffer.from('\x04{}') })).rejects.toThrow('format 4');
});

test.each([
  [({ state }) => state.set('k', { ids: new Set([1]) }), /"k" holds a Set/],
  [({ state }) => state.set('k', NaN), /"k" holds NaN/],
  [({ state }) => state.set('k'.repeat(1025), 1), /at most 1024 bytes/],
  [({ sendCommand }) => sendCommand('a'), /A body is text, bytes or a JSON value/],
  [({ sendCommand }) => sendCommand('a', 'x', { ttl: 5 }), /Unrecognized key: "ttl"/],
  [({ emit }) => emit('telemetry', 'x'), /Only devices write to telemetry/],
  [({ emit }) => emit('alerts', 'x'.repeat(11)), /the limit is 10/],
  [({ deadLetter }) => deadLetter({}, 'why'), /one of the events/],
])('a mistake is named: %s', async (mistake, message) => {
  await expect(outcomeOf(mistake)).rejects.toThrow(message);
});

test('an effect after the batch has ended is an error, since nothing would save it', async () => {
  let late;
  await outcomeOf((context) => (late = context));
  expect(() => late.sendCommand('a', 'x')).toThrow(/Is an await missing/);
  expect(() => late.state.set('a', 1)).toThrow(/Is an await missing/);
});

test('an emitted event is keyed by what the caller named, never by a guess', async () => {
  const { effects: emits } = await outcomeOf(({ emit }, [first]) => {
    for (const options of [{}, { cause: first }, { cause: first, key: 'k' }]) emit('alerts', 'x', options);
  });
  expect(emits.map(({ key }) => key && String(key))).toEqual([null, 'a', 'k']);
});

test('commands that differ in anything but their device and cause stay apart', async () => {
  const { effects } = await outcomeOf(({ sendCommand }) => {
    const properties = { n: '1' };
    for (const options of [{}, {}, { key: 'k' }, {}, { properties }]) sendCommand('a', '1', options);
    properties.n = '2';
    sendCommand('b', '1', { properties });
    for (const body of ['1', 1]) sendCommand('c', body);
  });
  expect(
    effects.map(({ deviceId, key, properties, isJson }) => [deviceId, key ?? properties?.n ?? isJson].join()),
  ).toEqual(['a,false', 'a,false', 'a,k', 'a,false', 'a,1', 'b,2', 'c,false', 'c,true']);
  expect(new Set(effects.map(({ body }) => body)).size).toBe(effects.length - 1);
});

test("a command's cause is the one named, else the event read last, else the batch's last", async () => {
  const { effects: commands } = await outcomeOf(({ sendCommand }, events) => {
    sendCommand('a', 'x');
    events[1].json();
    sendCommand('a', 'x');
    sendCommand('a', 'x', { cause: events.shift() });
  });
  expect(commands.map(({ cause }) => cause)).toEqual([2, 1, 0]);
});
