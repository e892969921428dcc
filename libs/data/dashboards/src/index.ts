export { Dashboards } from './dashboards.js';
