// A trend shows what the hub made of its readings: the limits of rules, and alarms and commands.
import { useQuery } from '@tanstack/react-query';
import { ignoring, type AlarmView, type Wire } from '#core/api';
import { hub } from '../../api/client';
import { useCan } from '../../api/session';
import { registeredAmong, useQueriesTwins, useRuleLimits } from '../alarm-rules/twins';
import { useSeesAlarms } from '../alarms/alarm-parts';
import type { Line, Past } from './load';

/** For each device, the latest of so many alarms and commands are drawn. */
export const MAX_MARKS = 200;
const EVERY_MS = 5000;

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

  async function load(signal: AbortSignal) {
    const since = new Date(period.fromMs).toISOString();
    const until = new Date(period.toMs + Math.max(stepMs, EVERY_MS)).toISOString();
    const alarmsOf = (deviceId: string) =>
      hub.call('GET /api/alarms', { query: { deviceId, since, until, limit: MAX_MARKS }, signal });
    const commandsOf = async (id: string) => {
      const request = { id, query: { until, limit: MAX_MARKS }, signal };
      const commands = await hub.call('GET /api/devices/:id/commands', request).catch(ignoring('not_found'));
      return (commands ?? []).filter(({ createdAt }) => createdAt >= since).map((command) => ({ id, command }));
    };
    // A series may be named for a sensor that is no device of the hub.
    const commanded = async () =>
      queriesTwins ? registeredAmong(ids, signal) : deviceIdsOf(lines.filter(({ target }) => target.hasSenders));
    const [alarms, commands] = await Promise.all([
      Promise.all((seesAlarms ? ids : []).map(alarmsOf)),
      Promise.all((seesCommands ? await commanded() : []).map(commandsOf)),
    ]);
    const isCut = [...alarms, ...commands].some(({ length }) => length === MAX_MARKS);
    return { alarms: alarms.flat(), commands: commands.flat(), isCut };
  }

  const { data, error } = useQuery({
    queryKey: ['get', 'happenings', ids, range, stepMs],
    queryFn: ({ signal }) => load(signal),
    refetchInterval: EVERY_MS,
    enabled: ids.length > 0,
  });
  const { alarms = [], commands = [], isCut = false } = data ?? {};
  // An alarm that names no value, such as one of silence, concerns every line of its device.
  const isDrawn = (alarm: Wire<AlarmView>) =>
    Object.keys(alarm.cause).length === 0 || lines.some((line) => isAlarmOf(line, alarm));
  return { alarms: alarms.filter(isDrawn), commands, isCut, hasFailed: Boolean(error), isOfOne: ids.length === 1 };
}
