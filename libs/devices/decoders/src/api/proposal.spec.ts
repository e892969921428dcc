import { expect, test } from 'vitest';
import { proposeDecoder } from './proposal.js';

const seen = (topic, body = '1', sender = 'policy/p') => ({ topic, body: Buffer.from(body), sender });
const BY_POLICY = { register: { 'policy/p': 100 } };

test.each([
  [
    seen('plant/north/f1/temp'),
    [seen('plant/south/f2/door'), seen('other/a/b/c')],
    { topic: 'plant/{site}/{device}/{measure}', name: 'plant', ...BY_POLICY },
  ],
  [seen('plant/north/f1/temp'), [], { topic: 'plant/north/{device}/{measure}', name: 'plant-north', ...BY_POLICY }],
  [seen('temp/kitchen'), [seen('temp/hall')], { topic: 'temp/{device}', ...BY_POLICY }],
  [seen('zigbee2mqtt/hall', '{"t":1}'), [seen('zigbee2mqtt/door')], { topic: 'zigbee2mqtt/{device}', ...BY_POLICY }],
  [
    seen('tele/plug/SENSOR', '{"t":1}', 'plug'),
    [seen('tele/plug/STATE', '{}', 'plug')],
    { topic: 'tele/{device}/SENSOR', register: undefined },
  ],
  [
    seen('gw/s1/data', '1;2,5;x', 'gw'),
    [seen('gw/s2/data', '', 'gw')],
    { topic: 'gw/{device}/data', columns: ['value1', 'value2', 'value3'], register: { gw: 100 } },
  ],
  [seen('log/f1', 'temp,door\n1,2'), [], { topic: 'log/{device}', columns: ['temp', 'door'] }],
  [seen('log/f1', '-18,4'), [], { columns: undefined }],
  [seen('spBv1.0/g/NDATA/n'), [], { format: 'sparkplug', ...BY_POLICY }],
  [seen('v3/app/devices/a/up', '{}'), [], { format: 'things-stack' }],
])('%#: $topic', (sample, others, expected) =>
  expect(proposeDecoder(sample, [sample, ...others])).toMatchObject(expected),
);
