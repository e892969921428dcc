export { DevicesController } from './commands.controller.js';
