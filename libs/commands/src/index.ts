export { CommandDelivery, type Delivery } from './command-delivery.js';
export { CommandQuery, CommandQueue, NewCommand, type CommandView } from './command-queue.js';
export { COMMANDS_CHANNEL } from './pending.js';
