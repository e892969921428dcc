import { ActionIcon, CopyButton, Group, Stack, Text } from '@mantine/core';
import { Check, Copy, Eye, EyeOff } from 'lucide-react';
import { useState } from 'react';

const HIDDEN = '•'.repeat(24);

/** Shows text to read or copy. A `secret` in it is hidden until it is asked for. */
export function TextBlock({ label, text, secret }: { label: string; text: string; secret?: string }) {
  const [isShown, setShown] = useState(false);
  return (
    <Stack gap={2}>
      <Group gap={2} wrap="nowrap">
        <Text size="sm" fw={500} mr="auto">
          {label}
        </Text>
        {secret && (
          <ActionIcon
            variant="subtle"
            color="gray"
            aria-label={`${isShown ? 'Hide' : 'Show'} ${label}`}
            onClick={() => setShown(!isShown)}
          >
            {isShown ? <EyeOff size={15} /> : <Eye size={15} />}
          </ActionIcon>
        )}
        <CopyButton value={text}>
          {({ copied, copy }) => (
            <ActionIcon variant="subtle" color="gray" aria-label={copied ? 'Copied' : `Copy ${label}`} onClick={copy}>
              {copied ? <Check size={15} /> : <Copy size={15} />}
            </ActionIcon>
          )}
        </CopyButton>
      </Group>
      <pre className="text-block mono" role="group" aria-label={label} tabIndex={0}>
        {secret && !isShown ? text.replace(secret, HIDDEN) : text}
      </pre>
    </Stack>
  );
}
