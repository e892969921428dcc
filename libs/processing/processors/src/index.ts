export { Processors, type ProcessorView } from './processors.js';
export { RunningProcessors } from './running-processors.js';
