import { LayoutDashboard } from 'lucide-react';
import type { ReactNode } from 'react';
import type { DashboardPanel } from '#core/api';
import { jsonOf } from '../../api/json';
import { useGet } from '../../api/queries';
import { Panel } from '../../ui/page';
import { Empty, Loaded, Warning } from '../../ui/states';
import { RangeBar, useRangeChoice } from '../trends/range-bar';
import type { Dashboard } from './dashboard';
import { PanelCard } from './panel-card';
import { useVariable, VariableField } from './variable';

/** A wall follows changes to its dashboard. */
const CHANGES_EVERY_MS = 10_000;

export const useDashboard = (name: string) =>
  useGet('GET /api/dashboards/:name', { name }, { everyMs: CHANGES_EVERY_MS });

/** A panel keeps its key when it is moved, and with that its data and the focus. */
function keysOf(panels: readonly DashboardPanel[]): string[] {
  const texts = panels.map((panel) => jsonOf(panel));
  return texts.map((text, index) => `${texts.slice(0, index).filter((each) => each === text).length} ${text}`);
}

interface Props {
  readonly dashboard: Dashboard;
  readonly actionsOf?: ((panel: DashboardPanel, index: number) => ReactNode) | undefined;
  /** Puts the viewer's controls and the panels on the page. */
  readonly children: (controls: ReactNode, panels: ReactNode) => ReactNode;
}

export function Board({ dashboard, actionsOf, children }: Props) {
  const { panels, range, staleSeconds } = dashboard;
  const choice = useRangeChoice(range);
  const { variable, chosen } = useVariable(dashboard);
  const keys = keysOf(panels);
  const controls = (
    <div className="in-line">
      {variable && <VariableField {...variable} />}
      <RangeBar choice={choice} />
    </div>
  );
  const none = (
    <Panel>
      <Empty icon={LayoutDashboard} title="No panels yet">
        Choose “Add a panel” here, or “Add to dashboard” on any chart.
      </Empty>
    </Panel>
  );
  const cards = (
    <Loaded from={chosen}>
      {({ devices, warning }) => (
        <>
          {warning && <Warning>{warning}</Warning>}
          <div className="board">
            {panels.map((panel, index) => (
              <PanelCard
                key={keys[index]}
                panel={panel}
                choice={choice}
                devices={devices}
                staleSeconds={staleSeconds}
                actions={actionsOf?.(panel, index)}
              />
            ))}
          </div>
        </>
      )}
    </Loaded>
  );
  return children(controls, panels.length === 0 ? none : cards);
}
