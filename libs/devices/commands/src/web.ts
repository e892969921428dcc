export { CommandsApiModule } from './commands-api.module.js';
