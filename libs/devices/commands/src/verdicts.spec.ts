import { expect, test } from 'vitest';
import { dialectOf } from '#core/device-model';
import { verdictsOn } from './verdicts.js';

const set = 'p/rpc {"id":7,"src":"me","method":"Switch.Set","params":{"id":0,"on":true}}';
const on = 'p/command/switch:0 on';
const ask = 'p/command/switch:0 status_update';
const messageOf = (text) => ({ topic: text.split(' ')[0], body: text.split(' ').slice(1).join(' ') });

test.each(
  [
    [['cmnd/p/POWER OFF'], 'stat/p/POWER OFF', ['done']],
    [['cmnd/p/POWER OFF'], 'stat/p/RESULT {"POWER":"ON"}', ['The device answered: on.']],
    [['cmnd/tasmotas/Power1 0'], 'tele/p/STATE {"POWER":"OFF"}', ['done']],
    [['cmnd/p/POWER2 OFF'], 'stat/p/POWER1 OFF', ['open']],
    [['cmnd/p/POWER'], 'stat/p/POWER ON', ['done']],
    [['cmnd/p/POWER SWITCH-ON'], 'stat/p/POWER ON', ['open']],
    [['cmnd/p/POWER OFF', 'cmnd/p/POWER OFF'], 'stat/p/POWER OFF', ['done', 'open']],
    [['cmnd/p/POWER OFF', 'cmnd/p/POWER ON'], 'stat/p/POWER ON', ['The device answered: on.', 'done']],
    [['cmnd/p/POWER TOGGLE'], 'stat/p/POWER ON', ['The device answered: on.']],
    [['cmnd/p/POWER TOGGLE'], 'stat/p/POWER ON', ['done'], ['relay1']],
    [['cmnd/p/TelePeriod 30'], 'stat/p/RESULT {"TelePeriod":30}', ['done']],
    [['cmnd/p/TelePeriod 5'], 'stat/p/RESULT {"TelePeriod":10}', ['The device answered: 10.']],
    [['cmnd/p/SetOption4 1'], 'stat/p/SETOPTION {"SetOption4":"ON"}', ['done']],
    [['cmnd/p/Powre ON'], 'stat/p/RESULT {"Command":"Unknown"}', ['open']],
    [['shellies/p/relay/0/command on'], 'shellies/p/relay/0 overpower', ['The device answered: off.']],
    [['p/command/switch:0 on,30'], 'p/status/switch:0 {"output":true}', ['done']],
    [[ask, on, on], 'p/status/switch:0 {"output":true}', ['done', 'done', 'open']],
    [[ask, on], 'p/status/switch:0 {"output":false}', ['done', 'The device answered: off.']],
    [[set], 'me/rpc {"id":7,"result":{"was_on":false}}', ['done']],
    [[set], 'me/rpc {"id":8,"result":null}', ['open']],
    [[set], 'me/rpc {"id":7,"error":{"code":-105}}', ['The device answered: {"code":-105}.']],
    [[set], 'p/events/rpc {"params":{"switch:0":{"output":true}}}', ['done']],
  ].map(([sent, heard, fates, changed = []]) => [sent, heard, fates, changed]),
)('after %j, newest first, %s means %j', (sent, heard, fates, changed) => {
  const dialect = dialectOf('p', { name: sent[0].startsWith('cmnd/') ? 'tasmota' : 'shelly' });
  const { topic, body } = messageOf(heard);
  const commands = sent.map((text, id) => ({ id, ...messageOf(text) }));
  const verdicts = verdictsOn(commands, dialect.answerIn(topic, body), changed, dialect);
  const fateOf = ({ id }) => verdicts.filter((each) => each.id === id).map(({ objection }) => objection ?? 'done');
  expect(commands.map((command) => fateOf(command)[0] ?? 'open')).toEqual(fates);
});
