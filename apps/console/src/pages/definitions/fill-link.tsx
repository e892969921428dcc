import { Button } from '@mantine/core';
import { Link } from 'react-router';
import { useCan } from '../../api/session';
import { page } from '../../paths';

/** Leads to a new definition that has the device's properties, and is fed by it. */
export function FillLink({ deviceId }: { deviceId: string }) {
  if (!useCan('Manage')) return null;
  return (
    <Button component={Link} to={page`/new-definition?device=${deviceId}`} variant="default">
      Fill a data set
    </Button>
  );
}
