import type { JobView } from '#core/api';
import { capital } from '../../ui/format';
import { Status, type Tone } from '../../ui/page';

type State = JobView['status']['state'];

const TONES: Record<State, Tone> = {
  running: 'good',
  starting: 'warning',
  waiting: 'bad',
  halted: 'bad',
  stopped: 'idle',
};

export const JobState = ({ state }: { state: State }) => <Status tone={TONES[state]}>{capital(state)}</Status>;
