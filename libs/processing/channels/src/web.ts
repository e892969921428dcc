export { ChannelsApiModule } from './channels-api.module.js';
