import { Option, type Command } from 'commander';
import { parseInput, Zone } from '#core/base';
import { TimeZone } from '#core/definitions';
import { planQuery, type Plan, type TimePolicy } from '#languages/stream-sql';
import type { Settings } from '#platform/settings';
import { readText } from '../files.js';
import { numberFrom, pairs } from '../option-values.js';

export interface QueryChoices {
  /** Sources, by name. */
  readonly function?: Record<string, string>;
  readonly policy?: TimePolicy['name'];
  readonly outOfOrder?: number;
  readonly lateArrival?: number;
  readonly timeZone?: string;
  readonly ignoreCase?: boolean;
}

const LONGEST_TOLERANCE = 1_814_399;

export const withQueryOptions = (command: Command): Command =>
  command
    .option('--function <name=file>', 'JavaScript, called as udf.NAME or uda.NAME', pairs(readText))
    .addOption(
      new Option('--policy <name>', 'for events out of order under TIMESTAMP BY (default: exact)').choices([
        'exact',
        'adjust',
        'drop',
      ]),
    )
    .option(
      '--out-of-order <seconds>',
      'how long to wait for them (default: 5 for exact, else 0)',
      numberFrom(0, LONGEST_TOLERANCE, 'number'),
    )
    .option(
      '--late-arrival <seconds>',
      'for adjust and drop (default: 5; -1 for no limit)',
      numberFrom(-1, LONGEST_TOLERANCE, 'number'),
    )
    .option('--ignore-case', 'in comparisons, LIKE and keys');

export const withZoneOption = (command: Command): Command =>
  command.option('--time-zone <zone>', 'for day windows, and times that state no zone (default: UTC)', (zone) =>
    parseInput(TimeZone, zone, '--time-zone'),
  );

export const policyOf = ({ policy = 'exact', outOfOrder, lateArrival }: QueryChoices): TimePolicy => ({
  name: policy,
  outOfOrderSeconds: outOfOrder,
  lateArrivalSeconds: lateArrival,
});

export const planOf = (
  query: string,
  { timeZone, ignoreCase }: QueryChoices,
  { maxSqlBytes, maxSqlDepth }: Settings,
): Plan =>
  planQuery(query, {
    maxSqlBytes,
    maxSqlDepth,
    locale: { zone: timeZone ? new Zone(timeZone) : undefined, ignoreCase },
    isKeyedByDevice: (input) => input.toLowerCase() === 'telemetry',
  });
