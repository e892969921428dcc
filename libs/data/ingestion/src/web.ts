export { EventsController } from './events.controller.js';
export { IngestionController } from './forwarding.controller.js';
