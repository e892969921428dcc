import type { DashboardPanel, NewDashboard, PanelSource } from '#core/api';
import { sourcesOf } from '#core/api';
import { brief } from '../../ui/format';
import type { Subject } from '../trends/load';
import type { RangeChoice } from '../trends/range-bar';
import { devicesOf } from '../trends/target';

export type Dashboard = NewDashboard & { readonly etag: string };
export type PanelType = DashboardPanel['type'];
export type Width = NonNullable<DashboardPanel['width']>;
export type PanelOf<Type extends PanelType> = Extract<DashboardPanel, { type: Type }>;

/** This is what the page around a panel has chosen. */
export interface Setting {
  readonly choice: RangeChoice;
  /** It is undefined for all devices. */
  readonly devices: readonly string[] | undefined;
  readonly staleSeconds: number;
}

export type PanelProps<Type extends PanelType> = Setting & { readonly panel: PanelOf<Type> };

export const TYPES: Record<PanelType, { readonly label: string; readonly width: Width }> = {
  trend: { label: 'Trend', width: 'half' },
  value: { label: 'Value', width: 'quarter' },
  gauge: { label: 'Gauge', width: 'quarter' },
  timeline: { label: 'State timeline', width: 'half' },
  table: { label: 'Table of last values', width: 'half' },
  alarms: { label: 'Alarm list', width: 'half' },
  switch: { label: 'Switch', width: 'quarter' },
};

export const WIDTHS: Record<Width, { readonly label: string; readonly twelfths: number }> = {
  quarter: { label: 'A quarter', twelfths: 3 },
  third: { label: 'A third', twelfths: 4 },
  half: { label: 'Half', twelfths: 6 },
  'two-thirds': { label: 'Two thirds', twelfths: 8 },
  'three-quarters': { label: 'Three quarters', twelfths: 9 },
  full: { label: 'Full', twelfths: 12 },
};

export const widthOf = (panel: DashboardPanel): Width => panel.width ?? TYPES[panel.type].width;

export function titleOf(panel: DashboardPanel): string {
  if (panel.title) return panel.title;
  if (panel.type === 'switch') return panel.device ?? TYPES.switch.label;
  if (panel.type === 'alarms') return 'Alarms';
  if (panel.type === 'table') return 'Last values';
  return brief([...new Set(sourcesOf(panel).map(({ label, column }) => label ?? column))].join(', '), 80);
}

export const subjectOf = (
  panel: Exclude<DashboardPanel, { type: 'switch' }>,
  devices: Setting['devices'],
): Subject => ({
  sources: sourcesOf(panel),
  devices: devicesOf(panel.devices, devices),
});

/** Writes sources as briefly as a person would in a hub file. */
export function written(sources: readonly PanelSource[]) {
  const short = sources.map(({ field, label, devices, filter, by, axis }) =>
    (label ?? devices ?? filter ?? by ?? axis) ? { field, label, devices, filter, by, axis } : field,
  );
  return short.length === 1 && short[0] ? short[0] : short;
}
