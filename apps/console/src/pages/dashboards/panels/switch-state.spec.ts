import { expect, test } from 'vitest';
import { stateOf } from './switch-state';

test('a report is compared with the commands before its usual meaning', () => {
  const values = [0, '1', true, 'OFF', 'busy', undefined];
  const states = (commands) => values.map((value) => stateOf(value, commands));
  expect(states()).toEqual(['off', 'on', 'on', 'off', undefined, undefined]);
  expect(states({ switchOn: '0', switchOff: '1' })).toEqual(['on', 'off', 'on', 'off', undefined, undefined]);
});
