import { Button, Group, Text } from '@mantine/core';
import { useRef, useState } from 'react';
import { hub } from '../../api/client';
import { ActionButton } from '../../ui/action-button';
import { DeleteButton, DialogButton, IN_A_ROW } from '../../ui/actions';
import type { Selection } from '../../ui/data-table';
import { count, plural } from '../../ui/format';
import { notifyOfError } from '../../ui/states';
import { queryOf, type DeviceFilter } from './device-filters';

const ENTRIES_A_REQUEST = 1000;

/** Returns how many were changed. A device that is gone meanwhile is not. */
async function changeAll(ids: readonly string[], change: object, beforeEach: (done: number) => void): Promise<number> {
  let changed = 0;
  for (let at = 0; at < ids.length; at += ENTRIES_A_REQUEST) {
    beforeEach(at);
    const body = ids.slice(at, at + ENTRIES_A_REQUEST).map((id) => ({ id, ...change }));
    const { errors, detail } = await hub.call('POST /devices', { body, expecting: 400 });
    const refusal = errors ? errors.find(({ errorCode }) => !errorCode.endsWith('NotFound'))?.errorStatus : detail;
    if (refusal) throw new Error(refusal);
    changed += body.length - (errors?.length ?? 0);
  }
  return changed;
}

const Done = ({ done, of }: { done: number; of: number }) => (
  <Text component="span" display="block" size="sm" fw={600} role="status">
    {count(done)} of {count(of)} are done.
  </Text>
);

export function SelectionActions({
  keys,
  onChange,
  filter,
  total = 0,
}: Selection & { filter: DeviceFilter; total?: number }) {
  const devices = plural(keys.size, 'device');
  const [done, setDone] = useState(0);
  // It stays after a failure, to tell how many were changed before that.
  const progress = done > 0 && <Done done={done} of={keys.size} />;
  const closings = useRef(0);
  const dialog = { look: IN_A_ROW, onOpen: () => setDone(0), onClose: () => void closings.current++ };
  const apply = async (change: object) => {
    const closingsBefore = closings.current;
    const changed = await changeAll([...keys], change, (done) => {
      if (closings.current === closingsBefore) return setDone(done);
      // The dialog was cancelled, so it cannot show this.
      const stop = new Error(`Stopped after ${count(done)} of ${devices}.`);
      notifyOfError(stop);
      throw stop;
    });
    onChange(new Set());
    return changed;
  };
  const setStatus = (status: string) => async () =>
    `${plural(await apply({ importMode: 'update', status }), 'device')} ${status}.`;
  // The ids are fetched now, so an action touches no device that comes to match later.
  const selectAll = async () => onChange(new Set(await hub.all('GET /api/registry/ids', { query: queryOf(filter) })));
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
          <DialogButton label="Enable" title={`Enable ${devices}?`} {...dialog} act={setStatus('enabled')}>
            <Text size="sm">They can connect again.</Text>
            {progress}
          </DialogButton>
          <DialogButton label="Disable" title={`Disable ${devices}?`} {...dialog} act={setStatus('disabled')}>
            <Text size="sm">Their connections end, and they are refused until you enable them.</Text>
            {progress}
          </DialogButton>
          <DeleteButton what={devices} {...dialog} remove={() => apply({ importMode: 'delete' })}>
            Their keys, twins, modules and commands go with them. Their events stay.
            {progress}
          </DeleteButton>
        </>
      )}
    </Group>
  );
}
