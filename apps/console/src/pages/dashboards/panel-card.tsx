import './board.css';
import type { CSSProperties, ReactNode } from 'react';
import { ErrorBoundary } from 'react-error-boundary';
import type { DashboardPanel } from '#core/api';
import { Problem } from '../../ui/states';
import { rangeWords } from '../trends/range';
import { Trend } from '../trends/trend';
import { subjectOf, titleOf, widthOf, WIDTHS, type Setting } from './dashboard';
import { AlarmsPanel } from './panels/alarms-panel';
import { GaugePanel } from './panels/gauge-panel';
import { SwitchPanel } from './panels/switch-panel';
import { TablePanel } from './panels/table-panel';
import { TimelinePanel } from './panels/timeline-panel';
import { ValuePanel } from './panels/value-panel';

type Props = Setting & { readonly panel: DashboardPanel };

function Body({ panel, ...setting }: Props) {
  switch (panel.type) {
    case 'trend': {
      const { unit, min, max } = panel;
      const chart = { label: `Chart of ${titleOf(panel)}`, unit, min, max };
      return <Trend {...chart} subject={subjectOf(panel, setting.devices)} choice={setting.choice} />;
    }
    case 'value':
      return <ValuePanel panel={panel} {...setting} />;
    case 'gauge':
      return <GaugePanel panel={panel} {...setting} />;
    case 'timeline':
      return <TimelinePanel panel={panel} {...setting} />;
    case 'table':
      return <TablePanel panel={panel} {...setting} />;
    case 'alarms':
      return <AlarmsPanel panel={panel} {...setting} />;
    case 'switch':
      return <SwitchPanel panel={panel} {...setting} />;
  }
}

/** A panel's own range gives way to a zoom, so that all panels then show the same moment. */
export function PanelCard({ panel, choice, actions, ...setting }: Props & { actions?: ReactNode }) {
  const range = 'range' in panel && choice.range === choice.chosen ? panel.range : undefined;
  const title = titleOf(panel);
  const notes = [panel.type === 'trend' && panel.unit, range && rangeWords(range)].filter(Boolean);
  return (
    <section
      className={`panel card ${panel.type}-card`}
      aria-label={title}
      style={{ '--twelfths': WIDTHS[widthOf(panel)].twelfths } as CSSProperties}
    >
      <header>
        <h2>{title}</h2>
        <small>{notes.join(' · ')}</small>
        {actions}
      </header>
      <ErrorBoundary resetKeys={[choice.range]} fallbackRender={({ error }) => <Problem error={error as Error} />}>
        <Body panel={panel} choice={range ? { ...choice, range } : choice} {...setting} />
      </ErrorBoundary>
    </section>
  );
}
