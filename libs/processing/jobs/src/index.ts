export type { JobSpec } from './job.js';
export { JobBinder } from './job-binder.js';
export { JobWorkerModule } from './job-worker.module.js';
