import { channelsOf, Severity } from '#core/api';
import { didYouMean, TidegateError } from '#core/base';
import { DataError, toDouble, toJson, toText, type Value } from '#languages/stream-sql';
import type { AlarmEffect } from '#streams/leases';
import type { Output, RowEffect } from './output.js';
import { column, jsonOf } from './row-values.js';

/** Each row raises or clears its device's alarm, whose rule is the output's name. */
export const alarms: Output<'alarms'> = {
  effect: 'alarm',
  columns: ['deviceId', 'active'],

  async bind(output, { channels }) {
    const missing = channels && channelsOf(output.alarms).find(({ name }) => !channels.includes(name))?.name;
    if (missing)
      throw new TidegateError(
        'job.invalid',
        `There is no channel "${missing}".`,
        didYouMean(missing, channels) ?? 'Create it first.',
      );
    return output;
  },

  writerOf(results, { alarms: routing }, { alias, maxMessageBytes, to }) {
    return (row) => {
      const deviceId = column(results, row, 'deviceId', toText);
      const isActive = column(results, row, 'active', truthOf);
      if (deviceId === undefined) throw new DataError('An alarm needs a value for deviceId.');
      // As with a rule, NULL changes nothing.
      if (isActive === undefined) return;
      const body = jsonOf(results, row, maxMessageBytes).toText();
      const effect: AlarmEffect & RowEffect = {
        body,
        kind: 'alarm',
        rule: alias,
        deviceId,
        isActive,
        message: column(results, row, 'message', toText) ?? `The job's output "${alias}" has raised it.`,
        routing: { ...routing, severity: column(results, row, 'severity', severityOf) ?? routing.severity },
        values: isActive ? (JSON.parse(body) as Record<string, unknown>) : undefined,
        peak: column(results, row, 'peak', toDouble),
      };
      to.addEffect(effect, results, row);
    };
  },
};

function truthOf(value: NonNullable<Value>): boolean {
  const text = toJson(value);
  if (!['true', 'false', '1', '0'].includes(text))
    throw new DataError('The column "active" must be true, false, 1 or 0.');
  return text === 'true' || text === '1';
}

function severityOf(value: NonNullable<Value>): Severity {
  const severity = Severity.safeParse(toText(value).toLowerCase());
  if (!severity.success) throw new DataError(`The column "severity" must be one of ${Severity.options.join(', ')}.`);
  return severity.data;
}
