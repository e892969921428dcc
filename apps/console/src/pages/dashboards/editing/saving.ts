import type { DashboardPanel } from '#core/api';
import { TidegateError } from '#core/base';
import { hub } from '../../../api/client';
import { isSame } from '../../../api/merge';
import type { Dashboard } from '../dashboard';

export const termsOf = ({ title, range, variable, staleSeconds, panels }: Dashboard) => ({
  title,
  range,
  variable,
  staleSeconds,
  panels,
});

/** A form is about one panel, and names its fields for that one's members. */
function asOfOnePanel(error: Error): never {
  if (!(error instanceof TidegateError)) throw error;
  const own = (member: string) => member.replace(/^panels\.\d+\.?/, '');
  const { member = '', faults } = error.blame;
  throw new TidegateError(error.code, error.message, error.remedy, {
    member: own(member),
    faults: faults?.map((fault) => ({ ...fault, member: own(fault.member) })),
  });
}

/** It changes the newest version, so that what somebody else has done meanwhile stays. */
export async function changePanels(name: string, change: (panels: DashboardPanel[]) => object[]): Promise<void> {
  const newest = await hub.call('GET /api/dashboards/:name', { name });
  const body = { ...termsOf(newest), panels: change(newest.panels) };
  await hub.call('PUT /api/dashboards/:name', { name, body, headers: { 'if-match': newest.etag } }).catch(asOfOnePanel);
}

/** Finds a panel that others may have moved. */
export function placeOf(panels: readonly DashboardPanel[], panel: DashboardPanel, lastIndex: number): number {
  const index = isSame(panels[lastIndex], panel) ? lastIndex : panels.findIndex((each) => isSame(each, panel));
  if (index < 0) throw new Error('Nothing is saved, since somebody has changed or removed this panel meanwhile.');
  return index;
}
