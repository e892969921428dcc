export { TestDevice } from './device.js';
export { eventually, range, unique } from './helpers.js';
export { BIN, freePortOffset, Hub, run, type HubOptions } from './hub.js';
