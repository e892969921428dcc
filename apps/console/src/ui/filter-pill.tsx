import { Pill } from '@mantine/core';

export const FilterPill = ({ text, onRemove }: { text: string; onRemove: () => void }) => (
  <Pill
    maw="100%"
    bg="var(--mantine-color-cyan-light)"
    withRemoveButton
    removeButtonProps={{ 'aria-label': `Remove ${text}`, 'aria-hidden': false, tabIndex: 0 }}
    onRemove={onRemove}
  >
    {text}
  </Pill>
);
