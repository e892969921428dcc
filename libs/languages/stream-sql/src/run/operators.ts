import { Analytic } from '../operators/analytic.js';
import { Lookup } from '../operators/lookup.js';
import { Matcher } from '../operators/match.js';
import type { SourceSpec } from '../operators/source.js';
import { apply, filter, project } from '../operators/stateless.js';
import { StreamJoin } from '../operators/stream-join.js';
import type { Spec } from '../plan/plan.js';
import { Grouping, type WindowSpec } from '../windows/grouping.js';
import { MovingWindow } from '../windows/moving.js';
import { SessionWindow } from '../windows/session.js';
import { TumblingWindow } from '../windows/tumbling.js';
import type { Holder, Operator, Stage } from './stage.js';

export function operatorFor(spec: Exclude<Spec, SourceSpec>, stage: Stage): Operator {
  switch (spec.kind) {
    case 'filter':
      return filter(spec, stage);
    case 'project':
      return project(spec, stage);
    case 'apply':
      return apply(spec, stage);
    case 'lookup':
      return new Lookup(spec, stage);
    case 'join':
      return new StreamJoin(spec, stage);
    case 'analytic':
      return new Analytic(spec, stage);
    case 'match':
      return new Matcher(spec, stage);
    case 'window':
      return windowFor(spec, stage);
  }
}

function windowFor(spec: WindowSpec, stage: Stage): Holder {
  const { window, aggregates } = spec;
  const grouping = new Grouping(spec, stage);
  if (window.kind === 'tumbling') return new TumblingWindow(grouping);
  if (window.kind === 'session') return new SessionWindow(window, grouping, stage);
  return new MovingWindow(window, aggregates, grouping, stage);
}
