import type { RelayState } from '#core/device-model';
import { textOf } from '../../../api/json';

/** A device may report the command that it was given, whatever that word usually means. */
export function stateOf(value: unknown, commands?: { switchOn: string; switchOff: string }): RelayState | undefined {
  const word = textOf(value).toLowerCase();
  if (word === commands?.switchOn.toLowerCase()) return 'on';
  if (word === commands?.switchOff.toLowerCase()) return 'off';
  if (['on', 'true', '1'].includes(word)) return 'on';
  return ['off', 'false', '0'].includes(word) ? 'off' : undefined;
}
