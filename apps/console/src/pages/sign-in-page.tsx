import { Center, Code, PasswordInput, Stack, Text, Title } from '@mantine/core';
import { signIn } from '../api/session';
import { Form } from '../ui/actions';
import { Brand } from '../ui/brand';
import { Panel } from '../ui/page';
import { Problem, Warning } from '../ui/states';
import { useUnsaved } from '../ui/unsaved';

export default function SignInPage({ error, keepsDraft = false }: { error: Error | null; keepsDraft?: boolean }) {
  useUnsaved(keepsDraft);
  return (
    <Center component="main" mih="100dvh" p="md">
      <title>Sign in · Tidegate</title>
      <Stack w="100%" maw={440} align="center" gap="lg">
        <Brand />
        <Panel w="100%" p="lg">
          <Title size="h3">Sign in</Title>
          {keepsDraft && (
            <Warning>
              Your session has ended, and your draft is kept. Sign in with the same policy, here or by a link in another
              tab.
            </Warning>
          )}
          <Problem error={error} />
          <Form submit="Sign in" act={(fields) => signIn(fields.raw('connectionString'))}>
            <PasswordInput
              name="connectionString"
              label="Connection string"
              placeholder="HostName=…;SharedAccessKeyName=…;SharedAccessKey=…"
              autoComplete="current-password"
              required
              withAsterisk={false}
              visibilityToggleButtonProps={{ tabIndex: 0, 'aria-label': 'Show or hide it' }}
              autoFocus
            />
          </Form>
        </Panel>
        <Text size="sm" c="dimmed" ta="center">
          <Code>tidegate console</Code> prints a link that signs you in, and{' '}
          <Code>tidegate policy show iothubowner</Code> a connection string.
        </Text>
      </Stack>
    </Center>
  );
}
