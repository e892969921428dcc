export { Processors } from './processors.js';
export { RunningProcessors } from './running-processors.js';
