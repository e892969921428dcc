import { z } from 'zod';
import type { Processor } from '#streams/leases';
import { DeviceFilter, deviceFilter } from './device-filter.js';

export const LoggingSettings = z.strictObject({ devices: DeviceFilter });

const BYTES_SHOWN = 2000;

export const logging: Processor<z.output<typeof LoggingSettings>> = {
  processEvents({ settings, log }, events) {
    const isWanted = deviceFilter(settings.devices);
    for (const { deviceId, partition, offset, body } of events) {
      if (!isWanted(deviceId)) continue;
      const cut = body.length > BYTES_SHOWN ? `… (${body.length} bytes)` : '';
      log(`${deviceId ?? '-'} ${partition}:${offset} ${body.toString('utf8', 0, BYTES_SHOWN).trimEnd()}${cut}`);
    }
  },
};
