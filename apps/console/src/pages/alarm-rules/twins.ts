// These ask the twins what a rule would cover.
import { useQueries, useQuery } from '@tanstack/react-query';
import { hub } from '../../api/client';
import { isNumeric, leavesOf } from '../../api/json';
import { useGet } from '../../api/queries';
import { useCan } from '../../api/session';
import type { Limit } from '../../ui/time-chart';
import { comparisonIn, quoted, tagPathOf, type Comparison } from './conditions';

const useQueriesTwins = () => useCan('ServiceConnect', 'RegistryRead');

/** It selects one value, as `answer`. */
const question = (query: string, enabled: boolean) => ({
  queryKey: ['get', 'twins', query],
  async queryFn({ signal }: { signal: AbortSignal }) {
    const [row] = (await hub.call('POST /devices/query', { body: { query }, signal })) as { answer?: unknown }[];
    return { isFound: row !== undefined, number: isNumeric(row?.answer) ? Number(row.answer.toString()) : undefined };
  },
  enabled,
});

/** Gives the tags of the first devices with their values, as suggestions. */
export function useTags(): [name: string, value: unknown][] {
  const query = { top: 200, withTags: true };
  const { data = [] } = useGet('GET /devices', { query }, { enabled: useCan('RegistryRead', 'ReadAll') });
  return data.flatMap(({ tags = {} }) => leavesOf(tags));
}

export function useDeviceCount(devices: string | undefined): number | undefined {
  const query = `SELECT COUNT() AS answer FROM devices WHERE ${devices}`;
  return useQuery(question(query, useQueriesTwins() && devices !== undefined)).data?.number;
}

interface Watch {
  readonly label: string;
  readonly comparison: Comparison;
  readonly devices?: string;
}

/** Gives the limit that each sets for the device, if it covers that. */
export function useLimits(deviceId: string, watches: readonly Watch[]): Limit[] {
  const canAsk = useQueriesTwins();
  const isPlain = ({ comparison, devices }: Watch) => !comparison.tag?.trim() && devices === undefined;
  const answers = useQueries({
    queries: watches.map((watch) => {
      const { comparison, devices = 'true' } = watch;
      const value = comparison.tag ? tagPathOf(comparison.tag) : 'deviceId';
      const query = `SELECT ${value} AS answer FROM devices WHERE deviceId = ${quoted(deviceId)} AND (${devices})`;
      return question(query, canAsk && !isPlain(watch));
    }),
  });
  return watches.flatMap((watch, at) => {
    const { label, comparison } = watch;
    const answer = answers[at]?.data;
    const value = comparison.tag === undefined ? comparison.limit : answer?.number;
    return (isPlain(watch) || answer?.isFound) && value !== undefined && !Number.isNaN(value) ? { label, value } : [];
  });
}

/** Gives the limits to which the saved rules hold these fields of the device. */
export function useRuleLimits(deviceId: string, fields: readonly string[]): Limit[] {
  const { data: rules = [] } = useGet('GET /api/alarm-rules', {}, { enabled: useCan('Manage', 'ReadAll') });
  const watches = rules.flatMap(({ name, when, stream, devices }) => {
    const comparison = comparisonIn(when);
    const isDrawn = stream === 'telemetry' && comparison && fields.includes(comparison.field);
    return isDrawn ? { label: `Limit of ${name}`, comparison, devices } : [];
  });
  return useLimits(deviceId, watches);
}
