export { getOrAdd, groupBy, itemAt, lastOf, mustFind, sum, type NonEmpty } from './collections.js';
export { errorText, must, newerFormat, TidegateError, withRemedy, type Blame, type ErrorKind } from './errors.js';
export { faultsText, parseInput, plainWording, wholeNumber } from './input.js';
export {
  exactJson,
  ExactNumber,
  isJsonObject,
  parseExact,
  parseExactJson,
  type JsonObject,
} from './json/exact-json.js';
export { jsonText, parseJson, splitJson } from './json/json.js';
export type { Log } from './log.js';
export { DefinitionName, ResourceName, StreamName } from './names.js';
export { batched } from './pacing/batched.js';
export { Rate, Rates } from './pacing/rate.js';
export { Room } from './pacing/room.js';
export { backoffMs, pause, retry, sharedWhileRunning, Wakeup, withinMs } from './pacing/waiting.js';
export { didYouMean, nearestName, plainText, plural, sentence, shellWord } from './text.js';
export { DAY_MS, isoParts, twoDigits, wallMsOf, type IsoParts } from './time/iso-8601.js';
export { Zone } from './time/zone.js';
