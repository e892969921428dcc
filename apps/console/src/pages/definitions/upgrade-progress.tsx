import { Alert, Progress, Text } from '@mantine/core';
import { DatabaseZap } from 'lucide-react';
import type { DefinitionView, Wire } from '#core/api';
import { LIVE_MS } from '../../api/queries';
import { count } from '../../ui/format';

type Definition = Pick<Wire<DefinitionView>, 'name' | 'status'>;

/** A page asks again for as long as it shows an upgrade. */
export const whileUpgrading = (last: Definition | readonly Definition[] | undefined): number =>
  [last ?? []].flat().some(({ status }) => status.dataSet?.upgrade) ? LIVE_MS : 0;

export function UpgradeProgress({ definition: { name, status } }: { definition: Definition }) {
  const upgrade = status.dataSet?.upgrade;
  if (!upgrade) return null;
  // The number of rows is an estimate.
  const percent = Math.min(99, Math.floor((100 * upgrade.movedRows) / Math.max(1, upgrade.rows)));
  return (
    <Alert icon={<DatabaseZap size={18} />} py="xs" role="status">
      <Text size="sm">
        The rows of {name} are moving to this release's storage: {count(upgrade.movedRows)} of about{' '}
        {count(Math.max(upgrade.rows, upgrade.movedRows))}. All can be read meanwhile, but long charts are slower.
      </Text>
      <Progress value={percent} mt={6} aria-label={`Upgrade of ${name}`} />
    </Alert>
  );
}
