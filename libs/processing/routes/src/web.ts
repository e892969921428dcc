export { RoutesController } from './routes.controller.js';
