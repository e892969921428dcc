export { DashboardsApiModule } from './dashboards-api.module.js';
