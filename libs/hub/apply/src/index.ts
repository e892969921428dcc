export { Checks, type DraftFault } from './checks.js';
export { Losses, LossQuestion } from './losses.js';
