export { StreamsController } from './streams.controller.js';
