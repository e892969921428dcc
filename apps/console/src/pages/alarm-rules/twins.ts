// These ask the twins what a rule would cover.
import { useQueries, useQuery } from '@tanstack/react-query';
import { ignoring } from '#core/api';
import { hub } from '../../api/client';
import { isNumeric, leavesOf } from '../../api/json';
import { useGet } from '../../api/queries';
import { useCan } from '../../api/session';
import type { Limit } from '../../ui/time-chart';
import { comparisonIn, quoted, tagPathOf, type Comparison } from './conditions';
import { isToldByTags, ownLimit } from './own-limit';

/** A chart may hang on a wall for weeks. */
const LIMITS_EVERY_MS = 10_000;

export const useQueriesTwins = () => useCan('ServiceConnect', 'RegistryRead');

/** The query selects one value, as `answer`. */
async function answersTo(query: string, signal: AbortSignal): Promise<unknown[]> {
  const rows = (await hub.call('POST /devices/query', { body: { query }, signal })) as { answer?: unknown }[];
  return rows.map(({ answer }) => answer);
}

/** It gives undefined for an answer that is no number. */
const question = (query: string, enabled: boolean) => ({
  queryKey: ['get', 'twins', query],
  queryFn: async ({ signal }: { signal: AbortSignal }) =>
    (await answersTo(query, signal)).map((answer) => (isNumeric(answer) ? Number(answer.toString()) : undefined)),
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
  return useQuery(question(query, useQueriesTwins() && devices !== undefined)).data?.[0];
}

interface Watch {
  readonly label: string;
  readonly comparison: Comparison;
  /** This is the rule's condition on twins. */
  readonly devices?: string;
  /** The limits of these devices are wanted. */
  readonly deviceIds: readonly string[];
}

const among = (ids: readonly string[]) => `deviceId IN [${ids.map(quoted).join(', ')}]`;

export async function registeredAmong(ids: readonly string[], signal: AbortSignal): Promise<string[]> {
  return (await answersTo(`SELECT deviceId AS answer FROM devices WHERE ${among(ids)}`, signal)).map(String);
}

const isPlain = ({ comparison, devices }: Watch) => !comparison.tag?.trim() && devices === undefined;

/** `ReadAll` opens no twin query, but it opens each twin. */
function useTwinsOf(watches: readonly Watch[]) {
  const ids = new Set(watches.flatMap(({ deviceIds }) => deviceIds));
  const answers = useQueries({
    queries: [...ids].map((identity) => ({
      queryKey: ['get', 'twin with limits', identity],
      // A series may be named for a sensor that is no device of the hub.
      queryFn: async ({ signal }: { signal: AbortSignal }) =>
        (await hub.call('GET /twins/:identity', { identity, signal }).catch(ignoring('not_found'))) ?? null,
      refetchInterval: LIMITS_EVERY_MS,
    })),
  });
  return answers.flatMap(({ data }) => data ?? []);
}

interface Limits {
  readonly limits: (Limit & { readonly field: string })[];
  /** It names those that the policy is not allowed to work out. */
  readonly note: string | undefined;
}

/** Gives the limits that each sets for those of its devices that it covers. */
export function useLimits(watches: readonly Watch[]): Limits {
  const canAsk = useQueriesTwins();
  const readsTwins = useCan('ReadAll');
  const unasked = canAsk ? [] : watches.filter((watch) => !isPlain(watch) && watch.deviceIds.length > 0);
  const told = unasked.filter(({ devices }) => readsTwins && isToldByTags(devices));
  const twins = useTwinsOf(told);
  const answers = useQueries({
    queries: watches.map((watch) => {
      const { comparison, devices = 'true', deviceIds } = watch;
      const value = comparison.tag ? tagPathOf(comparison.tag) : 'deviceId';
      const query = `SELECT ${value} AS answer FROM devices WHERE ${among(deviceIds)} AND (${devices})`;
      return {
        ...question(query, canAsk && !isPlain(watch) && deviceIds.length > 0),
        refetchInterval: LIMITS_EVERY_MS,
      };
    }),
  });
  function valuesOf(watch: Watch, at: number): (number | undefined)[] {
    const { comparison, devices, deviceIds } = watch;
    if (told.includes(watch))
      return twins
        .filter(({ deviceId }) => deviceIds.includes(deviceId))
        .map((twin) => ownLimit(comparison, devices, twin));
    const covered = isPlain(watch) ? [undefined] : (answers[at]?.data ?? []);
    return covered.map((own) => (comparison.tag === undefined ? comparison.limit : own));
  }
  const limits = watches.flatMap((watch, at) =>
    [...new Set(valuesOf(watch, at))].flatMap((value) =>
      value === undefined || Number.isNaN(value) ? [] : { label: watch.label, value, field: watch.comparison.field },
    ),
  );
  const hidden = unasked.filter((watch) => !told.includes(watch)).map(({ label }) => label);
  return {
    limits,
    note: hidden.length > 0 ? `Not shown without ServiceConnect or RegistryRead: ${hidden.join(', ')}.` : undefined,
  };
}

interface Watched {
  readonly field: string;
  readonly streams: readonly string[];
  readonly deviceId: string | undefined;
}

/** Gives the limits to which the saved rules hold these fields. */
export function useRuleLimits(watched: readonly Watched[]) {
  const reading = { enabled: useCan('Manage', 'ReadAll'), everyMs: LIMITS_EVERY_MS };
  const { data: rules = [] } = useGet('GET /api/alarm-rules', {}, reading);
  const watches = rules.flatMap(({ name, when, stream, devices }) => {
    const comparison = comparisonIn(when);
    const own = watched.filter(({ field, streams }) => field === comparison?.field && streams.includes(stream));
    const deviceIds = [...new Set(own.flatMap(({ deviceId }) => deviceId ?? []))];
    return comparison && own.length > 0 ? { label: `Limit of ${name}`, comparison, devices, deviceIds } : [];
  });
  return useLimits(watches);
}
