import { groupBy } from '#core/base';
import type { Note } from '#languages/syntax';
import type { TimePolicy } from '../time/policy.js';
import { hasTwoPhases } from './phases.js';
import { whyOneTask, type Alias, type Plan } from './plan.js';

/** A plan as people and the API see it. */
export interface Explanation {
  readonly inputs: readonly string[];
  readonly references: readonly string[];
  readonly outputs: readonly string[];
  readonly functions: readonly string[];
  readonly steps: readonly {
    readonly name: string;
    readonly reads: readonly string[];
    readonly operations: readonly string[];
  }[];
  readonly tasks: 'one' | 'one a partition';
  readonly why: string;
  readonly notes: readonly Note[];
}

export function explain(plan: Plan, policy: TimePolicy['name'] = 'exact'): Explanation {
  const names = (aliases: readonly Alias[]) => aliases.map(({ name }) => name);
  const mixer = whyOneTask(plan);
  const phases = hasTwoPhases(plan, policy) ? ' It groups in two phases, so all aggregators share its backlog.' : '';
  return {
    inputs: names(plan.inputs),
    references: names(plan.references),
    outputs: names(plan.outputs),
    functions: names(plan.functions),
    steps: [...groupBy(plan.nodes, ({ step }) => step)].map(([name, nodes]) => ({
      name,
      reads: [...new Set(nodes.flatMap(({ left, right }) => [...left, ...right]).map(({ step }) => step))].filter(
        (step) => step !== name,
      ),
      operations: nodes.map(({ description }) => description),
    })),
    tasks: mixer ? 'one' : 'one a partition',
    why: mixer
      ? `${mixer} is not keyed by PartitionId, by its input's partition key or, on telemetry, by IoTHub.ConnectionDeviceId.${phases}`
      : 'No step needs rows of two partitions together.',
    notes: plan.notes,
  };
}
