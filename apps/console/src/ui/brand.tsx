import { Group, Text } from '@mantine/core';
import logo from '../logo.svg';

/** Where room is short, a phone shows only the logo. */
export const Brand = ({ isTight = false }) => (
  <Group gap={10} wrap="nowrap" flex="none">
    <img src={logo} alt="" width={28} height={28} />
    <Text fw={700} size="lg" visibleFrom={isTight ? 'xs' : undefined}>
      Tidegate
    </Text>
  </Group>
);
