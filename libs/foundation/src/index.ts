export { groupBy, sum } from './collections.js';
export { errorText, newerFormat, TidegateError, type ErrorKind } from './errors.js';
export { parseInput, plainWording, wholeNumber } from './input.js';
export type { Log } from './log.js';
export { DefinitionName, ResourceName, StreamName } from './names.js';
export { didYouMean, nearestName, plainText, plural } from './text.js';
