export { errorText, InvalidEventsError, parseInput, TidegateError, type Fault, type FaultKind } from './errors.js';
export { jsonText, parseJson, splitJson } from './json.js';
export type { Log } from './log.js';
export { groupBy, nearestName, plainText, plural, ResourceName } from './names.js';
export { backoffMs, pause, retry, Wakeup, withinMs } from './waiting.js';
