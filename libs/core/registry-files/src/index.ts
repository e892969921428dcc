export { ImportRun, LINES_A_ROUND, refusalOf, type Refusal } from './import-run.js';
export type { Entry } from './registry-line.js';
export { registryLines } from './registry-lines.js';
