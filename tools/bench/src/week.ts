import { Readings } from './readings.js';

const MINUTE_MS = 60_000;
const WEEK_MINUTES = 7 * 24 * 60;
/** A spell lasts 20 minutes, and a device has every second one. */
const OWN_SPELLS_A_DAY = 36;

export const WEEK_PROPERTIES = [
  'id String',
  'time DateTime',
  'device_id String',
  'device_type String',
  'temperature Decimal',
  'state String',
  'currents Decimal[]',
  'humidity Integer',
  'battery Integer',
  'note String',
];

/**
 * The workloads' readings at a mean of one a minute for each device, which is above 40 degrees for one spell a day.
 * They have no envelope, so that their time can be a data set's `timeProperty`.
 */
export class Week extends Readings {
  constructor(devices: number) {
    super({ count: devices * WEEK_MINUTES, devices });
  }

  protected override eventAt(index: number): object {
    const { id, device, deviceType, temperature, state, currents, humidity, battery, note } = this.at(index);
    const isWarm = Math.floor(this.spellOf(index) / 2) % OWN_SPELLS_A_DAY === OWN_SPELLS_A_DAY / 2;
    return {
      id,
      time: new Date(Date.UTC(2026, 0) + (index * MINUTE_MS) / this.devices).toISOString(),
      device_id: device,
      device_type: deviceType,
      temperature: isWarm ? temperature + 25 : temperature,
      state,
      currents,
      humidity,
      battery,
      note,
    };
  }
}
