import type { Identity } from '#core/api';
import { Status } from '../../ui/page';

export function ConnectionState({ device: { status, connectionState } }: { device: Identity }) {
  if (status === 'disabled') return <Status tone="bad">Disabled</Status>;
  return <Status tone={connectionState === 'Connected' ? 'good' : 'idle'}>{connectionState}</Status>;
}
