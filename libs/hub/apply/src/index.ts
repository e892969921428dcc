export type { DraftFault } from './checks.js';
export { LossQuestion } from './losses.js';
