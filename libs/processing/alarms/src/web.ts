export { HubAlarms, type HubTrouble } from './alarms/hub-alarms.js';
export { AlarmRules } from './api/alarm-rules.js';
export { AlarmsApiModule } from './api/alarms-api.module.js';
