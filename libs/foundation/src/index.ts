export { batched } from './batched.js';
export {
  errorText,
  InvalidEventsError,
  newerFormat,
  TidegateError,
  type EventFault,
  type Fault,
  type FaultKind,
} from './errors.js';
export { exactJson, ExactNumber, isJsonObject, parseExact, parseExactJson, type JsonObject } from './exact-json.js';
export { parseInput, plainWording, wholeNumber } from './input.js';
export { jsonText, parseJson, splitJson } from './json.js';
export type { Log } from './log.js';
export { groupBy, sum } from './collections.js';
export { DefinitionName, ResourceName, StreamName } from './names.js';
export { didYouMean, nearestName, plainText, plural } from './text.js';
export { Rate, Rates } from './rate.js';
export { backoffMs, pause, retry, sharedWhileRunning, Wakeup, withinMs } from './waiting.js';
export { Zone } from './zone.js';
