export { ProcessorsApiModule } from './processors-api.module.js';
