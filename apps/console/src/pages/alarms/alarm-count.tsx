import { Bell } from 'lucide-react';
import { Link } from 'react-router';
import { useLive } from '../../api/queries';
import { page } from '../../paths';
import { count, plural } from '../../ui/format';
import { toned } from '../../ui/page';
import { SEVERITY_TONES } from './alarm-parts';

/** It stands in the frame of every page, and is filled while an active alarm has no acknowledgement. */
export function AlarmCount() {
  const { data, error } = useLive('GET /api/alarms/counts');
  // An old count of none would pass for good news.
  const counts = error ? undefined : data;
  const words = counts
    ? `${plural(counts.active, 'active alarm')}${counts.active > 0 ? `, ${count(counts.unacknowledged)} not acknowledged` : ''}`
    : 'The number of active alarms is not known';
  return (
    <Link
      to={page`/alarms`}
      className={counts?.unacknowledged ? 'alarm-count urgent' : 'alarm-count'}
      style={toned(counts?.severity ? SEVERITY_TONES[counts.severity] : undefined)}
      aria-label={words}
      title={words}
    >
      <Bell size={16} />
      {count(counts?.active)}
    </Link>
  );
}
