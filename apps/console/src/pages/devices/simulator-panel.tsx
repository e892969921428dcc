import { ActionIcon, Checkbox, Group, Kbd, Stack, Text } from '@mantine/core';
import { useWindowEvent } from '@mantine/hooks';
import { ChevronDown, ChevronUp, Fan } from 'lucide-react';
import type { Identity } from '#core/api';
import { ActionButton } from '../../ui/action-button';
import { DialogButton } from '../../ui/actions';
import { plural } from '../../ui/format';
import { Note, Panel } from '../../ui/page';
import { Problem, Warning } from '../../ui/states';
import type { Simulator } from './simulator';

const STEPS: Partial<Record<string, number>> = { ArrowUp: 1, ArrowDown: -1 };

export function SimulatorPanel({ device, simulator }: { device: Identity; simulator: Simulator }) {
  const { isRunning, reading, isFanOn, error, nudge } = simulator;
  const key = device.authentication.symmetricKey.primaryKey;
  useWindowEvent('keydown', (event) => {
    const step = STEPS[event.key];
    if (!isRunning || !step || (event.target as Element).closest('input, select, textarea, [role=dialog], .scroller'))
      return;
    event.preventDefault();
    nudge(step);
  });
  const isTurning = isRunning && isFanOn;
  return (
    <Panel title="Simulated device" about="This page sends a reading a second." h="100%">
      <Group justify="space-evenly" flex={1} py="md" wrap="nowrap">
        <Stack align="center" gap={4}>
          <ActionIcon variant="default" size="lg" aria-label="Warmer" disabled={!isRunning} onClick={() => nudge(1)}>
            <ChevronUp size={18} />
          </ActionIcon>
          <Text component="output" aria-label="Reading" fz={40} fw={650} lh={1.2} c={isRunning ? undefined : 'dimmed'}>
            {reading}
          </Text>
          <ActionIcon variant="default" size="lg" aria-label="Cooler" disabled={!isRunning} onClick={() => nudge(-1)}>
            <ChevronDown size={18} />
          </ActionIcon>
        </Stack>
        <Stack align="center" gap={6} c="dimmed">
          <Fan size={72} strokeWidth={1.25} className={isTurning ? 'fan turning' : 'fan'} />
          <output>The fan is {isTurning ? 'on' : 'off'}</output>
        </Stack>
      </Group>
      <Problem error={error} />
      {simulator.leavesCommands && <Warning>It takes no commands. They wait for the real device.</Warning>}
      <Note>
        {key ? (
          <>
            <Kbd size="xs">↑</Kbd> and <Kbd size="xs">↓</Kbd> move the reading. SWITCH-ON starts the fan. It reports the
            twin's desired properties under "simulated".
          </>
        ) : (
          'It needs a device that has a key.'
        )}
      </Note>
      {key && !isRunning && isInUse(device) ? (
        <TakeOver device={device} simulator={simulator} />
      ) : (
        <ActionButton
          variant={isRunning ? 'default' : 'filled'}
          disabled={!key}
          act={async () => (isRunning ? simulator.stop() : simulator.start())}
        >
          {isRunning ? 'Switch off' : 'Switch on'}
        </ActionButton>
      )}
    </Panel>
  );
}

/** Something has connected as it, or a command waits for it. */
const isInUse = ({ lastActivityTime, cloudToDeviceMessageCount }: Identity) =>
  Date.parse(lastActivityTime) > 0 || cloudToDeviceMessageCount > 0;

function TakeOver({ device, simulator }: { device: Identity; simulator: Simulator }) {
  const waiting = device.cloudToDeviceMessageCount;
  return (
    <DialogButton
      label="Switch on"
      title={`Take over from ${device.deviceId}?`}
      look={{ variant: 'filled' }}
      act={(fields) => simulator.start({ takesWaiting: fields.has('takesWaiting') })}
    >
      <Text size="sm">
        {device.connectionState === 'Connected' && 'The real device is connected, and would be cut off. '}
        The simulated readings are stored as this device's.
        {waiting === 0 && ' Commands that come meanwhile go to the simulated device, and never reach the real one.'}
      </Text>
      {waiting > 0 && (
        <Checkbox
          name="takesWaiting"
          label={`Take its ${plural(waiting, 'waiting command')}`}
          description="They count as delivered, and never reach the real device. Without this, the simulated device takes no commands."
        />
      )}
    </DialogButton>
  );
}
