export { RoutesApiModule } from './routes-api.module.js';
