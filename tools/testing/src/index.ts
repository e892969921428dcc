export { issue, issueFor } from './certificates.js';
export { querySql } from './definition.js';
export { TestDevice } from './device.js';
export { eventually, range, typed, unique } from './helpers.js';
export { freePort, Mosquitto } from './mosquitto.js';
export { Program } from './program.js';
export { RawClient } from './raw-client.js';
export { BIN, freePortOffset, Hub, run, type HubOptions } from './hub.js';
export { damaged } from './damage.js';
