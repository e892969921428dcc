import type { JobView, Trouble } from '#core/api';
import { capital } from '../../ui/format';
import { Status, type Tone } from '../../ui/page';
import { troublesOf } from '../../ui/trouble';

type State = JobView['status']['state'];

const TONES: Record<State, Tone> = {
  running: 'good',
  starting: 'warning',
  waiting: 'bad',
  halted: 'bad',
  stopped: 'idle',
};

export function JobState({ status }: { status: Trouble & { state: State } }) {
  const isTroubled = status.state === 'running' && troublesOf(status).length > 0;
  return <Status tone={isTroubled ? 'warning' : TONES[status.state]}>{capital(status.state)}</Status>;
}
