export { errorText, parseInput, TidegateError, type FaultKind } from './errors.js';
export { jsonText, parseJson } from './json.js';
export type { Log } from './log.js';
export { groupBy, nearestName, plainText, plural, ResourceName } from './names.js';
export { backoffMs, pause, retry, Wakeup, withinMs } from './waiting.js';
