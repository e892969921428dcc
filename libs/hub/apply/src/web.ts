export { ApplyApiModule } from './apply-api.module.js';
