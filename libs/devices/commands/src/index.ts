export { CommandDelivery, type Delivery } from './command-delivery.js';
export { CommandFeedback, FEEDBACK_CHANNEL, type FeedbackBatch, type Outcome } from './command-feedback.js';
export { CommandQueue } from './command-queue.js';
export { CommandWriter } from './command-writer.js';
export { CommandsModule } from './commands.module.js';
export { DeviceEffectsModule } from './device-effects.module.js';
export { enqueue } from './enqueue.js';
export { relayCommands, type RelayedCommand } from './relayed.js';
export { COMMANDS_CHANNEL, purgeAllPending } from './pending.js';
