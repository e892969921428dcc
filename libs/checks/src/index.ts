export { Checks, Draft, type DraftFault } from './checks.js';
