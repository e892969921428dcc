export { JobsController } from './jobs.controller.js';
