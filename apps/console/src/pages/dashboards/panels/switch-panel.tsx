import { Switch } from '@mantine/core';
import { ToggleLeft } from 'lucide-react';
import { useState } from 'react';
import type { JsonObject } from '#core/base';
import { dialectOf, relayName, type RelayState } from '#core/device-model';
import { hub } from '../../../api/client';
import { leavesOf } from '../../../api/json';
import { useAction, useLive } from '../../../api/queries';
import { useCan } from '../../../api/session';
import { brief, capital, time } from '../../../ui/format';
import { Needs } from '../../../ui/needs';
import { toned } from '../../../ui/page';
import { Empty, Loaded, Problem } from '../../../ui/states';
import { titleOf, type PanelOf, type PanelProps } from '../dashboard';
import { stateOf } from './switch-state';

/** Nobody expects a press to switch something when the device comes back an hour later. */
const TTL_SECONDS = 60;
const PATIENCE_MS = 10_000;

type Panel = PanelOf<'switch'>;

const propertyOf = ({ commands, relay = 1 }: Panel) => commands?.reported ?? relayName(relay);

async function messageFor({ commands, relay = 1 }: Panel, id: string, state: RelayState, reported: JsonObject) {
  if (commands) return { topic: commands.topic, body: state === 'on' ? commands.switchOn : commands.switchOff };
  const dialect = dialectOf(id, (await hub.call('GET /devices/:id', { id })).topicProfile);
  if (!dialect) throw new Error(`${id} has neither the profile tasmota nor shelly. Give this switch its commands.`);
  return dialect.switching(relay, state, reported);
}

export function SwitchPanel({ panel, devices }: PanelProps<'switch'>) {
  const id = panel.device ?? devices?.[0];
  if (id === undefined) return <Empty icon={ToggleLeft} title="No device is chosen" />;
  return (
    <Needs anyOf={['ServiceConnect', 'ReadAll']}>
      <DeviceSwitch key={id} panel={panel} id={id} />
    </Needs>
  );
}

/** It moves when the device reports, and not when it is pressed. */
function DeviceSwitch({ panel, id }: { panel: Panel; id: string }) {
  const twin = useLive('GET /twins/:identity', { identity: id }, { everyMs: 1000 });
  const canSend = useCan('ServiceConnect');
  const [asked, setAsked] = useState<{ state: RelayState; atMs: number }>();
  const reported = twin.data?.properties.reported ?? {};
  const property = propertyOf(panel);
  const leaves = new Map(leavesOf(reported));
  const value = leaves.get(property);
  const state = stateOf(value, panel.commands);
  if (asked && asked.state === state) setAsked(undefined);
  const action = useAction(async (wanted: RelayState) => {
    const message = await messageFor(panel, id, wanted, reported);
    const body = { ...message, key: `switch ${property}`.slice(0, 100), ttlSeconds: TTL_SECONDS };
    await hub.call('POST /api/devices/:id/commands', { id, body });
    setAsked({ state: wanted, atMs: Date.now() });
  });
  const isConnected = twin.data?.connectionState === 'Connected';
  const isOverdue = asked !== undefined && twin.dataUpdatedAt - asked.atMs > PATIENCE_MS;

  function remark(): string {
    if (asked) return isOverdue ? `${id} has not reported ${asked.state}` : `Switching ${asked.state}…`;
    if (!isConnected) return `${id} is not connected`;
    const since = leaves.get(`$metadata.${property}.$lastUpdated`);
    return typeof since === 'string' ? `${id} reported at ${time(since)}` : `${id} has not reported it`;
  }

  return (
    <Loaded from={twin}>
      {() => (
        <div className="switch" style={toned(state === 'on' && isConnected ? 'good' : 'idle')}>
          <span className="figure">{state ? capital(state) : brief(value, 20) || 'Unknown'}</span>
          <Switch
            size="xl"
            color="var(--tone)"
            aria-label={titleOf(panel)}
            checked={state === 'on'}
            disabled={!canSend}
            onChange={({ target }) => action.mutate(target.checked ? 'on' : 'off')}
          />
          <small role="status" className={isOverdue ? 'overdue' : undefined}>
            {remark()}
          </small>
          <Problem error={action.error} />
        </div>
      )}
    </Loaded>
  );
}
