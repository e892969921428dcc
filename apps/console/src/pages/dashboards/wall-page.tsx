import { ActionIcon, Group, Title } from '@mantine/core';
import { useInterval } from '@mantine/hooks';
import { Maximize, X } from 'lucide-react';
import { useState } from 'react';
import { Link, useLocation } from 'react-router';
import { useAskingAgain } from '../../api/queries';
import { useLastingSession } from '../../api/session';
import { page, useParameter } from '../../paths';
import { time } from '../../ui/format';
import { Note } from '../../ui/page';
import { Loaded } from '../../ui/states';
import { AlarmCount } from '../alarms/alarm-count';
import { Board, useDashboard } from './board';

/** It shows from across the room that the screen has not frozen. */
function Clock() {
  const [nowMs, setNowMs] = useState(Date.now);
  useInterval(() => setNowMs(Date.now()), 1000, { autoInvoke: true });
  return <time className="clock">{time(nowMs)}</time>;
}

const fillScreen = () => void document.documentElement.requestFullscreen().catch(() => {});

/** Shows a dashboard without the menu, in letters that grow with the screen. */
export default function WallPage() {
  const name = useParameter('name');
  const { search } = useLocation();
  const isLasting = useLastingSession();
  useAskingAgain();
  return (
    <main className="wall">
      <Loaded from={useDashboard(name)}>
        {(dashboard) => (
          <Board dashboard={dashboard}>
            {(controls, cards) => (
              <>
                <title>{`${dashboard.title ?? name} · Tidegate`}</title>
                <Group gap="sm">
                  <Title size="h2" flex="1 1 auto">
                    {dashboard.title ?? name}
                  </Title>
                  {controls}
                  <AlarmCount />
                  <Clock />
                  <ActionIcon.Group>
                    <ActionIcon
                      variant="default"
                      size="input-xs"
                      aria-label="Fill the screen"
                      title="Fill the screen"
                      onClick={fillScreen}
                    >
                      <Maximize size={15} />
                    </ActionIcon>
                    <ActionIcon
                      component={Link}
                      to={page`/dashboards/${name}` + search}
                      variant="default"
                      size="input-xs"
                      aria-label="Leave the wall"
                      title="Leave the wall"
                    >
                      <X size={15} />
                    </ActionIcon>
                  </ActionIcon.Group>
                </Group>
                {cards}
                {!isLasting && (
                  <Note>
                    This screen signs out within 12 hours. To keep it on, sign in with the connection string of a policy
                    that can only read.
                  </Note>
                )}
              </>
            )}
          </Board>
        )}
      </Loaded>
    </main>
  );
}
