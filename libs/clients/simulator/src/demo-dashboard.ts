import { FREEZER_READINGS } from './demo-freezers.js';
import { FAN_PROPERTY } from './device.js';

export const DEMO_DASHBOARD = 'demo';

const TEMP = `${FREEZER_READINGS.name}.Temp`;
const COMPRESSOR = `${FREEZER_READINGS.name}.Compressor`;
const CELSIUS = { unit: '°C' };

/** It has a panel of each type. */
export const demoDashboard = (device: string, reading: string) => ({
  name: DEMO_DASHBOARD,
  title: 'Demo plant',
  panels: [
    { type: 'value', title: 'Freezers now', of: TEMP, ...CELSIUS, decimals: 1, width: 'half' },
    { type: 'gauge', title: 'Room now', of: reading, ...CELSIUS, min: 15, max: 35, staleSeconds: 10 },
    {
      type: 'switch',
      title: 'Fan',
      device,
      commands: { reported: FAN_PROPERTY, switchOn: 'SWITCH-ON', switchOff: 'SWITCH-OFF' },
    },
    { type: 'trend', title: 'Freezers', of: TEMP, ...CELSIUS, range: '7d' },
    { type: 'trend', title: 'Room', of: { field: reading, label: 'Room' }, ...CELSIUS, range: '2m' },
    { type: 'timeline', title: 'Compressors', of: COMPRESSOR, width: 'third' },
    { type: 'table', of: [TEMP, COMPRESSOR], decimals: 1, width: 'third' },
    { type: 'alarms', width: 'third' },
  ],
});
