export { DeadLettersController } from './dead-letters.controller.js';
export { GroupsController } from './groups.controller.js';
