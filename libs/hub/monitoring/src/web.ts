export { MonitoringApiModule } from './monitoring-api.module.js';
