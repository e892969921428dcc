export { ProcessorsController } from './processors.controller.js';
