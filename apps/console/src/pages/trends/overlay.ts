// A trend shows what the hub made of its readings: the limits of rules, and alarms and commands.
import { useQuery } from '@tanstack/react-query';
import { ignoring, type AlarmView, type Wire } from '#core/api';
import { hub } from '../../api/client';
import { useCan } from '../../api/session';
import { registeredAmong, useQueriesTwins, useRuleLimits } from '../alarm-rules/twins';
import { useSeesAlarms } from '../alarms/alarm-parts';
import type { Line } from './line';
import type { Past } from './load';
import { hasEnded } from './range';

/** So many alarms and commands are drawn for each device. */
const MAX_MARKS = 200;
const EVERY_MS = 5000;
/** Commands take a request for each device, so those of many are read less often. */
const COMMANDS_EVERY_MS_EACH = 2500;

export const deviceIdsOf = (lines: readonly Line[]) => [...new Set(lines.flatMap(({ deviceId }) => deviceId ?? []))];

export const useLineLimits = (lines: readonly Line[]) =>
  useRuleLimits(lines.map(({ target, deviceId }) => ({ ...target.watched, deviceId })));

/** Tells whether the condition that raised it names the line's value. */
export const isAlarmOf = ({ deviceId, target }: Line, alarm: Wire<AlarmView>): boolean =>
  alarm.deviceId === deviceId && Object.hasOwn(alarm.cause, target.watched.field);

export function useHappenings({ lines, period, stepMs }: Past, range: string) {
  const seesAlarms = useSeesAlarms();
  const seesCommands = useCan('ServiceConnect', 'ReadAll');
  const queriesTwins = useQueriesTwins();
  const ids = deviceIdsOf(lines);

  const since = new Date(period.fromMs).toISOString();
  const until = new Date(period.toMs + Math.max(stepMs, EVERY_MS)).toISOString();
  const mostAlarms = MAX_MARKS * ids.length;

  async function loadCommands(signal: AbortSignal) {
    // A series may be named for a sensor that is no device of the hub.
    const commanded = queriesTwins
      ? await registeredAmong(ids, signal)
      : deviceIdsOf(lines.filter(({ target }) => target.hasSenders));
    const lists = commanded.map(async (id) => {
      const request = { id, query: { until, limit: MAX_MARKS }, signal };
      const commands = await hub.call('GET /api/devices/:id/commands', request).catch(ignoring('not_found'));
      return (commands ?? []).filter(({ createdAt }) => createdAt >= since).map((command) => ({ id, command }));
    });
    return Promise.all(lists);
  }

  const polled =
    (everyMs: number) =>
    ({ state }: { state: { dataUpdatedAt: number } }) =>
      !hasEnded(range, state.dataUpdatedAt) && everyMs;
  const raised = useQuery({
    queryKey: ['get', 'alarm marks', ids, range, stepMs],
    queryFn: ({ signal }) =>
      hub.call('GET /api/alarms', { query: { deviceId: ids, since, until, limit: mostAlarms }, signal }),
    refetchInterval: polled(EVERY_MS),
    enabled: seesAlarms && ids.length > 0,
  });
  const sent = useQuery({
    queryKey: ['get', 'command marks', ids, range, stepMs],
    queryFn: ({ signal }) => loadCommands(signal),
    refetchInterval: polled(Math.max(EVERY_MS, COMMANDS_EVERY_MS_EACH * ids.length)),
    enabled: seesCommands && ids.length > 0,
  });
  const alarms = raised.data ?? [];
  const commands = sent.data ?? [];
  // An alarm that names no value, such as one of silence, concerns every line of its device.
  const isDrawn = (alarm: Wire<AlarmView>) =>
    Object.keys(alarm.cause).length === 0 || lines.some((line) => isAlarmOf(line, alarm));
  return {
    alarms: alarms.filter(isDrawn),
    commands: commands.flat(),
    isCut: raised.data?.length === mostAlarms || commands.some(({ length }) => length === MAX_MARKS),
    hasFailed: Boolean(raised.error ?? sent.error),
    isOfOne: ids.length === 1,
  };
}
