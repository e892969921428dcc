export { DeviceMessagesController } from './forwarding.controller.js';
export { MessagesController } from './messages.controller.js';
export { UnimplementedController } from './unimplemented.controller.js';
