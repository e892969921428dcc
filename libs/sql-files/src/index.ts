export { runOnFiles } from './file-run.js';
export { referenceRecords } from './records.js';
