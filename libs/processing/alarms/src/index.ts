export { AlarmEffectsModule } from './alarms/alarm-writer.js';
export { endAlarms } from './alarms/saving.js';
export { AlarmDriver, RunningAlarmsModule } from './running/alarm-driver.js';
