import type { Explanation } from '#core/api';
import { groupBy } from '#core/base';
import { whyOneTask, type Alias, type Plan } from './plan.js';

export function explain(plan: Plan): Explanation {
  const names = (aliases: readonly Alias[]) => aliases.map(({ name }) => name);
  const mixer = whyOneTask(plan);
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
      ? `${mixer} is not keyed by PartitionId, by its input's partition key or, on telemetry, by IoTHub.ConnectionDeviceId.`
      : 'No step needs rows of two partitions together.',
    notes: plan.notes,
  };
}
