import { withSeam } from '../format-2/seam.js';
import { Analytic } from '../operators/analytic.js';
import { Apply } from '../operators/apply.js';
import { Lookup } from '../operators/lookup.js';
import { Matcher } from '../operators/match.js';
import type { SourceSpec } from '../operators/source.js';
import { filter, project } from '../operators/stateless.js';
import { StreamJoin } from '../operators/stream-join.js';
import { carriesValues, type Spec } from '../plan/plan.js';
import { CarryingWindow } from '../windows/carrying.js';
import { MovingWindow } from '../windows/moving.js';
import type { GroupedWindow } from '../windows/parts.js';
import { SessionWindow } from '../windows/session.js';
import { TumblingWindow } from '../windows/tumbling.js';
import type { WindowSpec } from '../windows/window.js';
import type { Operator, Stage } from './stage.js';

export function operatorFor(spec: Exclude<Spec, SourceSpec>, stage: Stage): Operator {
  switch (spec.kind) {
    case 'filter':
      return filter(spec, stage);
    case 'project':
      return project(spec, stage);
    case 'apply':
      return new Apply(spec, stage);
    case 'lookup':
      return new Lookup(spec, stage);
    case 'join':
      return new StreamJoin(spec, stage);
    case 'analytic':
      return new Analytic(spec, stage);
    case 'match':
      return new Matcher(spec, stage);
    case 'window': {
      const window = windowFor(withSeam(spec, stage), stage);
      return carriesValues(spec) ? new CarryingWindow(window, stage) : window;
    }
  }
}

function windowFor(spec: WindowSpec, stage: Stage): GroupedWindow {
  const { window, aggregates } = spec;
  if (window.kind === 'session') return new SessionWindow(spec, window, stage);
  const isOnePart = window.kind === 'tumbling' && aggregates.every(({ kind }) => kind === 'fold');
  return isOnePart ? new TumblingWindow(spec, stage) : new MovingWindow(spec, window, stage);
}
