import { expect, test } from 'vitest';
import { dialectOf } from './firmware.js';

const on = { relay1: 'on' };
const notified = (params) => JSON.stringify({ method: 'NotifyStatus', params });

test.each([
  ['tasmota', 'stat/p/RESULT', '{"POWER":"ON"}', on],
  ['tasmota', 'stat/p/POWER', 'ON', on],
  ['tasmota', 'stat/p/POWER1', '{"POWER1":"ON"}', on],
  ['tasmota', 'tele/p/STATE', '{"Uptime":"0T01","POWER1":"ON","POWER2":"OFF","Wifi":{}}', { ...on, relay2: 'off' }],
  ['tasmota', 'stat/p/RESULT', '{"POWER":"Blink ON","POWER99":"ON","Dimmer":1}', {}],
  ['tasmota', 'stat/p/RESULT', '{"POWER":', {}],
  ['tasmota', 'stat/other/POWER', 'ON', {}],
  ['tasmota', 'cmnd/p/POWER', 'ON', {}],
  ['tasmota', 'tele/p/SENSOR', '{"Power":1}', {}],
  ['shelly', 'shellies/p/relay/0', 'on', { ...on, generation: 1 }],
  ['shelly', 'shellies/p/relay/1', 'overpower', { relay2: 'off', generation: 1 }],
  ['shelly', 'shellies/p/relay/0/power', 'on', {}],
  ['shelly', 'p/status/switch:0', '{"id":0,"output":true}', { ...on, generation: 2 }],
  ['shelly', 'p/status', '{"switch:0":{"output":true},"sys":{}}', { ...on, generation: 2 }],
  ['shelly', 'p/events/rpc', notified({ ts: 1, 'switch:1': { output: false } }), { relay2: 'off', generation: 2 }],
  ['shelly', 'p/events/rpc', notified({ 'switch:0': { apower: 3 }, 'switch:1': null }), {}],
  ['shelly', 'p/events/rpc', 'null', {}],
])('%s on %s with %s reports %j', (name, topic, body, reported) => {
  expect(dialectOf('p', { name }).answerIn(topic, body)?.reported ?? {}).toEqual(reported);
});

test.each([
  ['tasmota', 1, {}, 'cmnd/t/POWER OFF'],
  ['tasmota', 2, {}, 'cmnd/t/POWER2 OFF'],
  ['shelly', 2, {}, 't/command/switch:1 off'],
  ['shelly', 1, { generation: 1 }, 'shellies/t/relay/0/command off'],
])("%s's relay %i, with %j, is switched by %s", (name, relay, reported, text) => {
  const dialect = dialectOf('p', { name, topic: 't' });
  const command = dialect.switching(relay, 'off', reported);
  expect(`${command.topic} ${command.body}`).toBe(text);
  expect(dialect.expectationsOf(command)).toEqual([{ subject: `relay${relay}`, value: 'off' }]);
});
