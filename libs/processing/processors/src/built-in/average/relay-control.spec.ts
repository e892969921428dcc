import { expect, test } from 'vitest';
import { deviceHeaders } from '#core/events';
import { AverageRule } from './average.js';
import { AverageSettings } from './settings.js';

const RULE = { devices: 'attic', target: 'fan', relay: 1, above: 24, below: 22, windowSeconds: 1 };

/** The rule opens anew from what is stored for each step, as after a crash. */
function worldOf(given = {}, profile = 'tasmota') {
  const stored = new Map();
  const plug = { id: 'fan', profile: { name: profile }, reported: { relay1: 'off' }, connection: 1 };
  const world = { plug, stored, nowMs: 0, liveFrom: 0, settings: { ...RULE, ...given }, deadLetters: [] };
  const task = { id: 't', group: { name: 'rule' }, isMuted: ({ offset }) => offset < world.liveFrom };
  const said = [];
  let nextTimerMs = Infinity;
  let offset = 0;
  let hasAlarm = false;
  const take = (outcome) => {
    for (const [key, value] of outcome.state) stored[value ? 'set' : 'delete'](key, value);
    for (const { kind, body, isActive, message } of outcome.effects) {
      if (kind === 'alarm' && !isActive && !hasAlarm) continue;
      hasAlarm = isActive ?? hasAlarm;
      said.push(`${world.nowMs / 1000} ${kind === 'command' ? body : isActive ? message : 'cleared'}`);
    }
    world.deadLetters.push(...outcome.deadLetters);
    nextTimerMs = outcome.nextTimerMs;
  };
  const step = async (call) => {
    const read = async () => ({ plugs: [plug], nowMs: world.nowMs });
    const rule = new AverageRule(AverageSettings.parse(world.settings), { maxJsonDepth: 64 }, read);
    take(await rule.open(task, stored));
    take(await call(rule));
  };
  world.send = (body, topic = 'tele/attic/SENSOR') => {
    const headers = deviceHeaders(
      { deviceId: 'attic', generationId: '1' },
      { system: {}, application: [['topic', topic]] },
    );
    const record = { offset: offset++, arrivalMs: world.nowMs, key: null, body: Buffer.from(body), headers };
    return step((rule) => rule.process(task, [record]));
  };
  world.read = (Data) => world.send(JSON.stringify({ Data }));
  /** Gives what the rule has said since the last call. */
  world.until = async (seconds) => {
    while (nextTimerMs <= seconds * 1000) {
      world.nowMs = nextTimerMs;
      await step((rule) => rule.fireTimers(task, { untilMs: world.nowMs, most: 10 }));
    }
    world.nowMs = seconds * 1000;
    return said.splice(0);
  };
  return world;
}

test.each([
  ['above', ['0 ON', '15 OFF']],
  ['below', ['0 OFF', '15 ON']],
])('on when %s, it switches at each limit and not between them', async (onWhen, commands) => {
  const world = worldOf({ onWhen });
  const said = [];
  for (const [index, reading] of [25, 26, 23, 21, 23, 20].entries()) {
    await world.read(reading);
    said.push(...(await world.until(index * 5 + 1)));
    world.plug.reported.relay1 = said.at(-1).split(' ')[1].toLowerCase();
    said.push(...(await world.until(index * 5 + 5)));
  }
  expect([...said, ...(await world.until(1000))]).toEqual(commands);
});

test('it sends again, raises one alarm, goes on more slowly, and clears it when the plug agrees', async () => {
  const world = worldOf();
  await world.read(25);
  const alarm = '30 Relay 1 should be on, but the device reports off';
  expect(await world.until(155)).toEqual(['0 ON', '10 ON', '20 ON', '30 ON', alarm, '90 ON', '150 ON']);
  world.plug.reported.relay1 = 'on';
  expect(await world.until(1000)).toEqual(['160 cleared']);
});

test('an alarm that outlasts a reset of the state clears too', async () => {
  const world = worldOf();
  await world.read(25);
  await world.until(35);
  world.stored.clear();
  world.plug.reported.relay1 = 'on';
  await world.read(25);
  expect(await world.until(1000)).toEqual(['35 ON', '45 cleared']);
});

test('the last word of a plug that is away, or has started anew, does not count', async () => {
  const world = worldOf({ alarmSeconds: 10 });
  Object.assign(world.plug, { reported: { relay1: 'on' }, connection: null });
  await world.read(25);
  expect(await world.until(15)).toEqual(['0 ON', '10 ON', '10 Relay 1 should be on, but the device is not connected']);
  world.plug.connection = 2;
  expect(await world.until(1000)).toEqual(['20 ON', '30 cleared']);
});

test('a plug that was switched by hand is put back while readings lie beyond the limit', async () => {
  const world = worldOf();
  await world.read(21);
  await world.until(100);
  world.plug.reported.relay1 = 'on';
  await world.read(21);
  expect(await world.until(165)).toEqual(['160 OFF']);
});

test('a later Shelly, which may have been in that state, is asked for it', async () => {
  const world = worldOf({}, 'shelly');
  world.plug.reported = {};
  await world.read(21);
  expect(await world.until(15)).toEqual(['0 off', '10 off', '10 status_update']);
});

test('history leaves nothing to check, and the first live reading switches', async () => {
  const world = Object.assign(worldOf(), { liveFrom: 1 });
  await world.read(25);
  expect(await world.until(100)).toEqual(['0 ON']);
  await world.read(25);
  expect(await world.until(115)).toEqual(['100 ON', '110 ON']);
});

test.each([{ target: 'other' }, { relay: 2 }, { relay: undefined }])(
  'after the change %j, the alarm clears',
  async (change) => {
    const world = worldOf();
    await world.read(25);
    await world.until(35);
    Object.assign(world.settings, change);
    expect(await world.until(1000)).toEqual(['40 cleared']);
    expect([...world.stored.keys()].filter((key) => key.includes('relay'))).toEqual([]);
  },
);

test("the firmware's other messages are no dead letters, and a reading without the field is", async () => {
  const world = worldOf();
  await world.send('Online', 'tele/attic/LWT');
  await world.send('{"POWER":"ON"}', 'stat/attic/RESULT');
  await world.send('{"Other":1}');
  expect(world.deadLetters).toMatchObject([{ reason: expect.stringContaining('missing') }]);
});

test.each([
  [{ below: undefined }, 'below'],
  [{ devices: ['a', 'b'] }, 'devices'],
  [{ topic: 'cmnd/fan/POWER' }, 'topic'],
  [{ relay: undefined, notify: ['crew'] }, 'notify'],
])('the settings %j are refused for %s', (change, member) => {
  expect(AverageSettings.safeParse({ ...RULE, ...change }).error.issues).toMatchObject([{ path: [member] }]);
});

test('a plug that comes back after the reading has grown old is not switched, and its alarm stays', async () => {
  const world = worldOf({ ttlSeconds: 100 });
  world.plug.connection = null;
  await world.read(25);
  expect(await world.until(100)).toContainEqual(expect.stringContaining('not connected'));
  world.plug.connection = 2;
  expect(await world.until(1000)).toEqual([]);
  await world.read(25);
  expect(await world.until(1100)).toContainEqual(expect.stringMatching(/ ON$/));
});

test('a rule whose direction is corrected stops sending its old wish', async () => {
  const world = worldOf();
  await world.read(25);
  await world.until(1);
  world.settings.onWhen = 'below';
  expect(await world.until(1000)).toEqual([]);
});
