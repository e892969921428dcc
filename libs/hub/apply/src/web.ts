export { ChecksController } from './checks.controller.js';
export { LossesController } from './losses.controller.js';
