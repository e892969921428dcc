export { NewProcessor, ProcessorChange, Processors, type ProcessorView } from './processors.js';
export { RunningProcessors } from './running-processors.js';
export { PROCESSOR_KIND } from './spec.js';
