import { ArrowRightFromLine, Sigma, Waves } from 'lucide-react';
import type { Preview } from '#core/api';
import { count } from '../../ui/format';
import { Graph } from '../../ui/heavy';

interface PlanGraphProps {
  readonly plan: Preview['plan'];
  readonly counters?: Preview['steps'];
  readonly isRunning?: boolean;
}

export function PlanGraph({ plan: { steps }, counters, isRunning }: PlanGraphProps) {
  const countsOf = (name: string) => counters?.find((step) => step.name === name);
  const nodes = steps.map(({ name, reads, operations }) => {
    const counts = countsOf(name);
    const losses = (['filtered', 'late', 'failed'] as const)
      .filter((kind) => counts?.[kind])
      .map((kind) => `${count(counts?.[kind])} ${kind}`);
    const isLast = !steps.some((step) => step.reads.includes(name));
    return {
      id: name,
      icon: reads.length === 0 ? Waves : isLast ? ArrowRightFromLine : Sigma,
      title: name,
      lines: [
        ...operations.slice(0, 4),
        ...(counts ? [`${count(counts.in)} in · ${count(counts.out)} out`] : []),
        ...(losses.length > 0 ? [losses.join(' · ')] : []),
      ],
      tone: counts && counts.failed + counts.late > 0 ? ('warning' as const) : undefined,
    };
  });
  const edges = steps.flatMap(({ name, reads }) =>
    reads.map((from) => ({ from, to: name, isFlowing: isRunning && Boolean(countsOf(from)?.out) })),
  );
  return <Graph label="The query's plan" nodeWidth={290} nodes={nodes} edges={edges} />;
}
