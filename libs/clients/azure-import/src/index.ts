export { runSuite, type CaseResult } from './cases/test-case.js';
export { readTestSuite } from './cases/test-suite.js';
export { importRegistry, type ImportOptions } from './devices/import.js';
export { importJob } from './jobs/import-job.js';
