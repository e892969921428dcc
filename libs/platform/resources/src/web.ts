export { ResourceController } from './resource-controller.js';
