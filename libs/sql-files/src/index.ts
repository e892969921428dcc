export { runOnFiles } from './file-run.js';
export { referenceRecords, type QueryFile } from './records.js';
