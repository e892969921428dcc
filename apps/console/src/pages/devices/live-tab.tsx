import { Button, Chip, Grid, Group } from '@mantine/core';
import { BellPlus } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import type { Identity } from '#core/api';
import type { EventView } from '#core/events';
import { useLive } from '../../api/queries';
import { useCan } from '../../api/session';
import { page } from '../../paths';
import { TailTable } from '../../ui/events';
import { bodyOf, brief, time } from '../../ui/format';
import { Offered } from '../../ui/needs';
import { Panel } from '../../ui/page';
import { Empty } from '../../ui/states';
import { useView } from '../../ui/view';
import { useRuleLimits } from '../alarm-rules/twins';
import { AddReadingsToDashboard } from '../dashboards/add-to-dashboard';
import { isCounter } from '../trends/target';
import { CommandDrawer } from './command-drawer';
import { MINUTES, ReadingsChart, readingsOf, useDeviceTail } from './readings';
import type { Simulator } from './simulator';
import { SimulatorPanel } from './simulator-panel';

const FIELDS_OFFERED = 12;

export function LiveTab({ device, simulator }: { device: Identity; simulator: Simulator }) {
  const { deviceId } = device;
  // It signs in with the device's key.
  const canSimulate = useCan('RegistryRead');
  const tail = useDeviceTail(deviceId);
  return (
    <>
      <Grid>
        <Grid.Col span={{ base: 12, lg: canSimulate ? 8.5 : 12 }}>
          <Readings deviceId={deviceId} events={tail.events ?? []} />
        </Grid.Col>
        {canSimulate && (
          <Grid.Col span={{ base: 12, lg: 3.5 }}>
            <SimulatorPanel device={device} simulator={simulator} />
          </Grid.Col>
        )}
      </Grid>
      <Panel title="Events">
        <TailTable
          tail={tail}
          hidesDevice
          maxHeight={340}
          empty={<Empty title={`No events in the last ${MINUTES} minutes`} />}
        />
      </Panel>
    </>
  );
}

function Readings({ deviceId, events }: { deviceId: string; events: readonly EventView[] }) {
  const [{ draw }, change] = useView({ draw: [] as string[] });
  const [openId, open] = useState<string>();
  const commands = useLive('GET /api/devices/:id/commands', { id: deviceId, query: { limit: 50 } }).data ?? [];
  const readings = readingsOf(events);
  const offered = [...new Set(readings.flatMap(({ numbers }) => [...numbers.keys()]))].slice(0, FIELDS_OFFERED).sort();
  const usual = offered.filter((name) => !isCounter(name));
  const names = draw.length > 0 ? draw : (usual.length > 0 ? usual : offered).slice(0, 4);
  const { limits } = useRuleLimits(names.map((field) => ({ field, streams: ['telemetry'], deviceId })));
  const chips = (
    <Chip.Group multiple value={names} onChange={(draw) => change({ draw }, { replace: true })}>
      <Group gap={6} role="group" aria-label="Fields to draw">
        {offered.map((name) => (
          <Chip key={name} value={name} size="xs">
            {name.slice(0, 40)}
          </Chip>
        ))}
      </Group>
    </Chip.Group>
  );
  return (
    <Panel
      title="Readings"
      about="Each flash marks a command, and leads to its cause."
      actions={
        <>
          {offered.length > 1 && chips}
          {names[0] && (
            <Offered to="Manage">
              <Button
                component={Link}
                to={page`/new-alarm-rule?device=${deviceId}&field=${names[0]}`}
                variant="default"
                size="xs"
                leftSection={<BellPlus size={14} />}
              >
                New alarm rule
              </Button>
              <AddReadingsToDashboard deviceId={deviceId} names={names} />
            </Offered>
          )}
        </>
      }
      h="100%"
    >
      <ReadingsChart
        readings={readings}
        names={names}
        limits={limits}
        marks={commands.map((command) => ({
          key: command.messageId,
          atMs: Date.parse(command.createdAt),
          label: `Command ${brief(bodyOf(command))} at ${time(command.createdAt)}`,
          onClick: () => open(command.messageId),
        }))}
      />
      <CommandDrawer command={commands.find(({ messageId }) => messageId === openId)} onClose={() => open(undefined)} />
    </Panel>
  );
}
