export { HubController } from './hub.controller.js';
