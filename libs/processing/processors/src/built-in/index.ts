import type { z } from 'zod';
import type { Sql } from '#platform/postgres';
import { ProcessorRunner, type RunnerOptions, type TaskHandler } from '#streams/leases';
import { AverageRule } from './average/average.js';
import { plugReader } from './average/plugs.js';
import { AverageSettings } from './average/settings.js';
import { assertRelayWorks, assertTargetsListen, missingDevices } from './average/targets.js';
import { logging, LoggingSettings } from './logging.js';

interface BuiltIn {
  /** Its settings have been parsed. */
  handler(options: RunnerOptions, sql: Sql): TaskHandler;
  readonly settings: z.ZodType<object>;
  readonly start: 'earliest' | 'latest';
  /** The defaults that differ from one processor to the next. */
  defaultsFor?(groupName: string): object;
  /** Throws if the settings cannot work on this hub. */
  check?(sql: Sql, settings: object): Promise<void>;
  /** The same for what one hub file may bring along, so it is called only as the processor is stored. */
  checkAtSave?(sql: Sql, settings: object, channels: readonly string[]): Promise<void>;
  /** What the settings name and the hub lacks for now. */
  warnings?(sql: Sql, settings: object): Promise<string[]>;
}

export const BUILT_IN = new Map<string, BuiltIn>([
  [
    'logging',
    { handler: (options) => new ProcessorRunner(logging, options), settings: LoggingSettings, start: 'earliest' },
  ],
  [
    'average',
    {
      handler: (options, sql) => new AverageRule(options.settings as AverageSettings, options, plugReader(sql)),
      settings: AverageSettings,
      start: 'latest',
      defaultsFor: (groupName) => ({ commandKey: `average.${groupName}` }),
      check: assertTargetsListen,
      checkAtSave: assertRelayWorks,
      warnings: missingDevices,
    },
  ],
]);
