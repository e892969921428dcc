export { examine } from './examine.js';
export { patience } from './finding.js';
