export { AlarmEffectsModule } from './alarms/alarm-writer.js';
export { endAlarms, resumeAlarms } from './alarms/saving.js';
export { AlarmDriver, RunningAlarmsModule } from './running/alarm-driver.js';
