export { OutsideStore } from './outside/outside-store.js';
export { Processors } from './processors.js';
export { RunningProcessors } from './running-processors.js';
