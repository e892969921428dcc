export { batched } from './batched.js';
export { Rate, Rates } from './rate.js';
export { Room } from './room.js';
export { backoffMs, pause, retry, sharedWhileRunning, Wakeup, withinMs } from './waiting.js';
