export { planOf, type JobSpec } from './job.js';
export { JobBinder } from './job-binder.js';
export { JobWorkerModule } from './job-worker.module.js';
export { PortionQueue } from './portions/portion-queue.js';
export { PortionWorker } from './portions/portion-worker.js';
export { SharedBacklogs } from './portions/shared-backlogs.js';
export { References } from './references.js';
export { JobDriver } from './running/job-driver.js';
export { LogEnds } from './running/log-ends.js';
