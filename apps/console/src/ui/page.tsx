import { Anchor, Group, Stack, Tabs, Text, Title, type StackProps } from '@mantine/core';
import type { CSSProperties, ReactNode } from 'react';
import { Link, useLocation, useNavigate, useParams } from 'react-router';
import { must } from '#core/base';

interface Heading {
  readonly title: string;
  readonly about?: ReactNode;
  readonly actions?: ReactNode;
  readonly children?: ReactNode;
}

export function Page({ title, about, actions, parent, children }: Heading & { parent?: [label: string, to: string] }) {
  return (
    <Stack maw={1400} mx="auto">
      <title>{`${title} · Tidegate`}</title>
      <Group justify="space-between" align="flex-end">
        <Stack gap={2} miw={0} flex="1 1 18rem">
          {parent && (
            <div>
              <To to={parent[1]}>{parent[0]}</To>
            </div>
          )}
          <Title size="h2">{title}</Title>
          {about && (
            <Text component="div" size="sm" c="dimmed">
              {about}
            </Text>
          )}
        </Stack>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}

export function Panel({
  title,
  about,
  actions,
  children,
  ...layout
}: Partial<Heading> & Omit<StackProps, keyof Heading>) {
  return (
    <Stack component="section" className="panel" gap="sm" aria-label={title} {...layout}>
      {title && (
        <Group justify="space-between" gap="xs">
          <Stack gap={2} flex="1 1 10rem" miw={0}>
            <Title order={2} size="h5">
              {title}
            </Title>
            {about && <Note>{about}</Note>}
          </Stack>
          {actions && <Group gap="xs">{actions}</Group>}
        </Group>
      )}
      {children}
    </Stack>
  );
}

export const Note = ({ children }: { children: ReactNode }) => (
  <Text size="xs" c="dimmed">
    {children}
  </Text>
);

export const To = ({ to, children }: { to: string; children: ReactNode }) => (
  <Anchor component={Link} to={to} fw={500}>
    {children}
  </Anchor>
);

export type Tone = 'good' | 'warning' | 'bad' | 'idle';

export const toned = (tone: Tone | undefined) => (tone ? { '--tone': `var(--${tone})` } : {}) as CSSProperties;

export const Status = ({ tone, children }: { tone: Tone; children: ReactNode }) => (
  <span className="status" style={toned(tone)}>
    {children}
  </span>
);

/** As tiles, each is a figure in a panel of its own. */
export function Facts({ of, asTiles }: { of: Record<string, ReactNode>; asTiles?: boolean }) {
  return (
    <dl className={asTiles ? 'facts tiles' : 'facts'}>
      {Object.entries(of).map(([name, value]) => (
        <div key={name} className={asTiles ? 'panel' : undefined}>
          <dt>{name}</dt>
          <dd>{value ?? '–'}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Each has its own address: the route's parameter `tab`, which is its label in lower case. All share the filters. */
export function PageTabs({ base, tabs }: { base: string; tabs: Record<string, ReactNode> }) {
  const { tab } = useParams();
  const navigate = useNavigate();
  const { search } = useLocation();
  const labels = Object.keys(tabs);
  const open = labels.find((label) => label.toLowerCase() === tab) ?? must(labels[0], 'a page has a tab');
  return (
    <Tabs
      value={open}
      onChange={(label) => void navigate(`${base}/${label?.toLowerCase()}${search}`)}
      keepMounted={false}
      // An arrow only moves the focus, since each tab that opens is a step for Back and may drop a draft.
      activateTabWithKeyboard={false}
    >
      <Tabs.List mb="md">
        {labels.map((label) => (
          <Tabs.Tab key={label} value={label} px={{ base: 0, xs: 'sm' }}>
            {label}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <Tabs.Panel value={open}>
        <Stack>{tabs[open]}</Stack>
      </Tabs.Panel>
    </Tabs>
  );
}
