export { runSuite, type CaseResult } from './cases/test-case.js';
export { readTestSuite } from './cases/test-suite.js';
export { sendEntries } from './devices/bulk.js';
export { importRegistry, type ImportOptions } from './devices/import.js';
export type { Entry } from './devices/registry-line.js';
export { importJob } from './jobs/import-job.js';
