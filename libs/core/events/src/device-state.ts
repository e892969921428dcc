// Firmware tells its connection state in messages, which are no readings.
import type { NewRecord } from './record.js';
import { propertyFinder } from './record-format.js';

const STATE = /^\s*(?:\{\s*"(?:state|status)"\s*:\s*"(online|offline)"\s*\}|(online|offline))[\0\s]*$/i;
const LONGEST_STATE_BYTES = 40;

const findTopic = propertyFinder('topic');

/** Tells whether a message says `Online` or `Offline`, if it says either. */
export function stateIn(payload: Buffer): boolean | undefined {
  const [, inJson, bare] = (payload.length < LONGEST_STATE_BYTES && STATE.exec(payload.toString())) || [];
  const word = inJson ?? bare;
  return word === undefined ? undefined : word.toLowerCase() === 'online';
}

/** What reads events passes over such a message if it cannot use it. A Shelly's is `true` or `false`, on a topic of its own. */
export function tellsState(record: NewRecord): boolean {
  const topic = findTopic(record);
  if (!topic) return false;
  const { body } = record;
  return stateIn(body) !== undefined || (topic.endsWith('/online') && ['true', 'false'].includes(body.toString()));
}
