import { useQuery } from '@tanstack/react-query';
import { sourcesOf } from '#core/api';
import { hub } from '../../api/client';
import { useGet } from '../../api/queries';
import { useCan } from '../../api/session';
import { capital, count } from '../../ui/format';
import { SelectField } from '../../ui/select-field';
import type { Source } from '../../ui/states';
import { useView } from '../../ui/view';
import { lineOf } from '../trends/line';
import { dataSetsNow, rowsOf } from '../trends/load';
import { lastRowsQuestion } from '../trends/questions';
import { deviceColumnOf, targetOf } from '../trends/target';
import type { Dashboard } from './dashboard';

const MAX_CHOICES = 1000;
const CHOICES_EVERY_MS = 30_000;

/** This is what a viewer has chosen for a dashboard's variable. */
export interface Variable {
  readonly label: string;
  readonly value: string;
  readonly options: readonly { readonly value: string; readonly label: string }[];
  readonly choose: (value: string) => void;
}

interface Chosen {
  /** It is undefined for all devices. */
  readonly devices: readonly string[] | undefined;
  readonly warning?: string | undefined;
}

/** Gives the devices that its panels have readings of, or else the registered ones. */
async function devicesOn({ panels }: Dashboard, seesRegistry: boolean, signal: AbortSignal): Promise<string[]> {
  const sets = await dataSetsNow();
  const following = panels.filter((panel) => !('devices' in panel));
  const sources = following.flatMap(sourcesOf).filter(({ devices }) => !devices);
  const lists = sets.map(async (set) => {
    const source = sources.find(({ definition }) => definition === set.name);
    if (!source || !set.status.dataSet?.series.includes(deviceColumnOf(set))) return [];
    const target = targetOf({ field: `${set.name}.${set.status.dataSet.time}` }, sets);
    const rows = await rowsOf(target, lastRowsQuestion(target, MAX_CHOICES), signal);
    return rows.flatMap((row) => lineOf(target, row).deviceId ?? []);
  });
  const ids = [...new Set((await Promise.all(lists)).flat())].sort();
  if (ids.length > 0 || !seesRegistry) return ids;
  return (await hub.call('GET /devices', { query: { top: MAX_CHOICES }, signal })).map(({ deviceId }) => deviceId);
}

/** The choice lives in the address. Without one, it is the first device, or every value of a tag. */
export function useVariable(dashboard: Dashboard): { variable?: Variable; chosen: Source<Chosen> } {
  const { name, variable, etag } = dashboard;
  const [view, change] = useView({ for: '' });
  const choose = (value: string) => change({ for: value });
  const seesRegistry = useCan('RegistryRead', 'ReadAll');
  const ids = useQuery({
    queryKey: ['get', 'devices on', name, etag],
    queryFn: ({ signal }) => devicesOn(dashboard, seesRegistry, signal),
    refetchInterval: CHOICES_EVERY_MS,
    placeholderData: (last) => last,
    enabled: variable === 'device',
  });
  const reading = { enabled: variable?.startsWith('tags.') ?? false, everyMs: CHOICES_EVERY_MS };
  const tags = useGet('GET /api/dashboards/:name/tag-choices', { name }, reading);

  if (!variable) return { chosen: { data: { devices: undefined } } };
  if (variable === 'device') {
    const value = view.for || ids.data?.[0] || '';
    const options = (ids.data ?? []).map((id) => ({ value: id, label: id }));
    const chosen =
      value || ids.data ? { data: { devices: value ? [value] : [] } } : { data: undefined, error: ids.error };
    return { variable: { label: 'Device', value, options, choose }, chosen };
  }
  const found = tags.data?.find(({ value }) => value === view.for);
  const { devices = [], deviceCount = 0 } = found ?? {};
  const warning = !found
    ? `No device has "${view.for}" in ${variable}.`
    : deviceCount > devices.length
      ? `These are the first ${devices.length} of its ${count(deviceCount)} devices.`
      : undefined;
  const options = [{ value: '', label: 'All' }, ...(tags.data ?? []).map(({ value }) => ({ value, label: value }))];
  return {
    variable: { label: capital(variable.replace(/.*\./, '')), value: view.for, options, choose },
    chosen: !view.for
      ? { data: { devices: undefined } }
      : tags.data
        ? { data: { devices, warning } }
        : { data: undefined, error: tags.error },
  };
}

export const VariableField = ({ label, value, options, choose }: Variable) => (
  <SelectField size="xs" className="beside" label={label} data={options} value={value} onChange={choose} />
);
