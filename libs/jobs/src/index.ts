export {
  JobChange,
  JobStart,
  JobTerms,
  NewJob,
  planOf,
  type InlineFile,
  type JobInput,
  type JobOutput,
  type JobSpec,
} from './job.js';
export { JobBinder } from './job-binder.js';
export { JobViews, type JobView } from './job-views.js';
export { Jobs } from './jobs.js';
export { PortionQueue } from './portions/portion-queue.js';
export { PortionWorker } from './portions/portion-worker.js';
export { SharedBacklogs } from './portions/shared-backlogs.js';
export type { Preview } from './preview-sink.js';
export { JobPreviews, PreviewRequest, type JobCheck } from './previews.js';
export { References } from './references.js';
export { JobDriver } from './running/job-driver.js';
export { LogEnds } from './running/log-ends.js';
