import { Button, Group, Text } from '@mantine/core';
import { hub } from '../../api/client';
import { ActionButton } from '../../ui/action-button';
import { DeleteButton, DialogButton, IN_A_ROW } from '../../ui/actions';
import type { Selection } from '../../ui/data-table';
import { count, plural } from '../../ui/format';
import { queryOf, type DeviceFilter } from './device-filters';

const ENTRIES_A_REQUEST = 1000;

/** Returns how many were changed. A device that is gone meanwhile is not. */
async function changeAll(ids: readonly string[], change: object): Promise<number> {
  let changed = 0;
  for (let at = 0; at < ids.length; at += ENTRIES_A_REQUEST) {
    const body = ids.slice(at, at + ENTRIES_A_REQUEST).map((id) => ({ id, ...change }));
    const { errors, detail } = await hub.call('POST /devices', { body, expecting: 400 });
    const refusal = errors ? errors.find(({ errorCode }) => !errorCode.endsWith('NotFound'))?.errorStatus : detail;
    if (refusal) throw new Error(refusal);
    changed += body.length - (errors?.length ?? 0);
  }
  return changed;
}

export function SelectionActions({
  keys,
  onChange,
  filter,
  total = 0,
}: Selection & { filter: DeviceFilter; total?: number }) {
  const devices = plural(keys.size, 'device');
  const apply = async (change: object) => {
    const changed = await changeAll([...keys], change);
    onChange(new Set());
    return changed;
  };
  const setStatus = (status: string) => async () =>
    `${plural(await apply({ importMode: 'update', status }), 'device')} ${status}.`;
  // The ids are fetched now, so an action touches no device that comes to match later.
  const selectAll = async () => {
    const ids = new Set<string>();
    for await (const page of hub.pages('GET /devices', { query: queryOf(filter) }))
      for (const { deviceId } of page) ids.add(deviceId);
    onChange(ids);
  };
  return (
    // It is there before the first tick too, so that the rows stay under the pointer.
    <Group gap="xs" mih={26} role="group" aria-label="Selection">
      <Text size="sm" role="status">
        {devices} selected
      </Text>
      {total > keys.size && (
        <ActionButton {...IN_A_ROW} act={selectAll}>
          Select all {count(total)}
        </ActionButton>
      )}
      {keys.size > 0 && (
        <>
          <Button variant="default" {...IN_A_ROW} mr="auto" onClick={() => onChange(new Set())}>
            Clear
          </Button>
          <DialogButton label="Enable" title={`Enable ${devices}?`} look={IN_A_ROW} act={setStatus('enabled')}>
            <Text size="sm">They can connect again.</Text>
          </DialogButton>
          <DialogButton label="Disable" title={`Disable ${devices}?`} look={IN_A_ROW} act={setStatus('disabled')}>
            <Text size="sm">Their connections end, and they are refused until you enable them.</Text>
          </DialogButton>
          <DeleteButton what={devices} look={IN_A_ROW} remove={() => apply({ importMode: 'delete' })}>
            Their keys, twins, modules and commands go with them. Their events stay.
          </DeleteButton>
        </>
      )}
    </Group>
  );
}
