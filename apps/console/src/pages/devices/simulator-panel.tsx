import { ActionIcon, Button, Group, Kbd, Stack, Text } from '@mantine/core';
import { useWindowEvent } from '@mantine/hooks';
import { ChevronDown, ChevronUp, Fan } from 'lucide-react';
import type { Identity } from '#core/api';
import { DialogButton } from '../../ui/actions';
import { Note, Panel } from '../../ui/page';
import { Problem } from '../../ui/states';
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
      <Note>
        {key ? (
          <>
            <Kbd size="xs">↑</Kbd> and <Kbd size="xs">↓</Kbd> move the reading. SWITCH-ON starts the fan.
          </>
        ) : (
          'It needs a device that has a key.'
        )}
      </Note>
      {key && !isRunning && device.connectionState === 'Connected' ? (
        <DialogButton
          label="Switch on"
          title={`Take over from ${device.deviceId}?`}
          act={async () => simulator.start(key)}
        >
          <Text size="sm">
            The real device is connected. The simulated one would cut it off, and take its commands.
          </Text>
        </DialogButton>
      ) : (
        <Button
          variant={isRunning ? 'default' : 'filled'}
          disabled={!key}
          onClick={() => (isRunning ? simulator.stop() : key && simulator.start(key))}
        >
          {isRunning ? 'Switch off' : 'Switch on'}
        </Button>
      )}
    </Panel>
  );
}
