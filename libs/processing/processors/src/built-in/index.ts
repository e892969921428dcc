import type { z } from 'zod';
import type { Sql } from '#platform/postgres';
import type { Processor } from '#streams/leases';
import { average, AverageSettings } from './average.js';
import { assertTargetsListen, missingDevices } from './average-targets.js';
import { logging, LoggingSettings } from './logging.js';

interface BuiltIn {
  readonly processor: Processor;
  readonly settings: z.ZodType<object>;
  readonly start: 'earliest' | 'latest';
  /** The defaults that differ from one processor to the next. */
  defaultsFor?(groupName: string): object;
  /** Throws if the settings cannot work on this hub. */
  check?(sql: Sql, settings: object): Promise<void>;
  /** What the settings name and the hub lacks for now. */
  warnings?(sql: Sql, settings: object): Promise<string[]>;
}

export const BUILT_IN = new Map<string, BuiltIn>([
  ['logging', { processor: logging, settings: LoggingSettings, start: 'earliest' }],
  [
    'average',
    {
      processor: average,
      settings: AverageSettings,
      start: 'latest',
      defaultsFor: (groupName) => ({ commandKey: `average.${groupName}` }),
      check: assertTargetsListen,
      warnings: missingDevices,
    },
  ],
]);
