// The simulators of the command line and of the console follow a twin alike.
import type { JsonObject } from '#core/base';
import { twinMembers } from './device-access.js';

type Message = [topic: string, body: string];

export const TWIN_FILTERS = ['$iothub/twin/res/#', '$iothub/twin/PATCH/properties/desired/#'];
export const TWIN_REQUEST: Message = ['$iothub/twin/GET/?$rid=twin', ''];

export const twinReport = (patch: JsonObject): Message => [
  '$iothub/twin/PATCH/properties/reported/?$rid=report',
  JSON.stringify(patch),
];

/**
 * Gives what a simulated device publishes on hearing of its twin. It reports the desired properties under `simulated`,
 * so that what the real device has reported stays.
 */
export function twinReplies(topic: string, body: string): Message[] {
  if (topic.startsWith('$iothub/twin/PATCH/')) return [TWIN_REQUEST];
  if (!topic.startsWith('$iothub/twin/res/200/')) return [];
  const { desired, reported } = JSON.parse(body) as Record<'desired' | 'reported', JsonObject>;
  const wanted = twinMembers(desired);
  if (JSON.stringify(wanted) === JSON.stringify(reported.simulated ?? {})) return [];
  // A report is merged, so the old one goes first.
  return [twinReport({ simulated: null }), twinReport({ simulated: wanted })];
}
