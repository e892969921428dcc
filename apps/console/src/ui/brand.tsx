import { Group, Text } from '@mantine/core';
import logo from '../logo.svg';

export const Brand = () => (
  <Group gap={10} wrap="nowrap" flex="none">
    <img src={logo} alt="" width={28} height={28} />
    <Text fw={700} size="lg">
      Tidegate
    </Text>
  </Group>
);
