export { hostOptions, startWorker, WORKER_PROVIDERS } from './worker.js';
