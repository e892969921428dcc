import { useGet } from '../../api/queries';
import { UpgradeProgress, whileUpgrading } from './upgrade-progress';

/** Shows each data set that is being upgraded, and nothing if none is. */
export default function Upgrades() {
  const { data = [] } = useGet('GET /api/definitions', {}, { everyMs: whileUpgrading });
  return data.map((definition) => <UpgradeProgress key={definition.name} definition={definition} />);
}
