export { Channels } from './channels.js';
export { ChannelsModule } from './channels.module.js';
