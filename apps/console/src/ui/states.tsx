import { Alert, Button, Center, Loader, Stack, Text, ThemeIcon } from '@mantine/core';
import { notifications } from '@mantine/notifications';
import { CircleAlert, Inbox, TriangleAlert, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { isFinal, isUnauthorized } from '../api/client';
import { wordsOf } from '../api/remedies';
import { time } from './format';

export const Loading = () => (
  <Center p="xl" role="status" aria-label="Loading">
    <Loader size="sm" color="var(--accent)" />
  </Center>
);

export function Problem({ error, retry }: { error: Pick<Error, 'message'> | null | undefined; retry?: () => unknown }) {
  if (!error) return null;
  const words = wordsOf(error);
  return (
    <Alert color="red" icon={<CircleAlert size={18} />} py="xs">
      <Text size="sm" className={words.includes('\n') ? 'mono' : undefined} style={{ whiteSpace: 'pre-wrap' }}>
        {words}
      </Text>
      {retry && (
        <Button variant="default" size="xs" mt="xs" onClick={() => void retry()}>
          Try again
        </Button>
      )}
    </Alert>
  );
}

export const notifyOfError = (error: Error): void =>
  void notifications.show({ message: wordsOf(error), color: 'red', autoClose: false });

export const Warning = ({ children }: { children: ReactNode }) => (
  <Alert color="orange" icon={<TriangleAlert size={18} />} py="xs" role="status">
    {children}
  </Alert>
);

interface EmptyProps {
  readonly icon?: LucideIcon;
  readonly title: string;
  readonly children?: ReactNode;
}

export function Empty({ icon: Icon = Inbox, title, children }: EmptyProps) {
  return (
    <Stack align="center" gap={6} py="xl" ta="center">
      <ThemeIcon variant="light" size={44} radius="xl" mb={4}>
        <Icon size={22} />
      </ThemeIcon>
      <Text fw={600}>{title}</Text>
      <Text size="sm" c="dimmed" maw={440} style={{ textWrap: 'balance' }}>
        {children}
      </Text>
    </Stack>
  );
}

export interface Source<Data> {
  readonly data: Data | undefined;
  readonly error?: Error | null;
  readonly dataUpdatedAt?: number;
  readonly refetch?: () => unknown;
  /** The data answers the question before, such as another order or page. */
  readonly isPlaceholderData?: boolean;
}

interface LoadedProps<Data> {
  readonly from: Source<Data>;
  readonly children: (data: Data) => ReactNode;
}

/**
 * Through an outage or the end of a session the last answer stays, with any form that it holds.
 * In an outage it is dated, and nothing on the page stays green.
 */
export function Loaded<Data>({ from, children }: LoadedProps<Data>) {
  const { data, error, dataUpdatedAt, refetch, isPlaceholderData } = from;
  return (
    <>
      {isPlaceholderData && <div className="catching-up" role="status" aria-label="Loading" />}
      <Problem error={error} retry={isFinal(error) ? undefined : refetch} />
      {error && !isFinal(error) && Boolean(dataUpdatedAt) && (
        <Text size="sm" className="outdated">
          This is how things stood at {time(dataUpdatedAt ?? 0)}.
        </Text>
      )}
      {data === undefined ? !error && <Loading /> : (!isFinal(error) || isUnauthorized(error)) && children(data)}
    </>
  );
}
