import { hasOwnTimes, holdsRows, longestHoldOf, outOfOrderOf, type Plan, type TimePolicy } from '#languages/stream-sql';

type Node = Plan['nodes'][number];

/** This allows for the wait of a window for silence to be confirmed, and under TIMESTAMP BY for senders' clocks. */
const MARGIN_MS = { byArrival: 60_000, byOwnTimes: 3_600_000 };

/** Tells how long after its event's arrival a row may come to a join with this reference data. */
export function lookBackMsOf(plan: Plan, reference: string, policy: TimePolicy): number {
  // These count microseconds. Only a node with a holder at or before it has an entry.
  const waits = new Map<Node, number>();
  for (const node of plan.nodes) {
    const sides = [...node.left, ...node.right];
    const before = sides.flatMap((side) => waits.get(side) ?? []);
    if (before.length === 0 && !holdsRows(node)) continue;
    // An analytic function remembers rows for its duration, but does not keep them waiting.
    const own = node.spec.kind === 'analytic' ? 0 : node.reach - Math.max(0, ...sides.map(({ reach }) => reach));
    // A carried reading arrives anew at the end of each pane.
    waits.set(node, Math.max(0, ...before) + own - longestHoldOf(node));
  }
  const joins = [...waits].filter(([{ spec }]) => spec.kind === 'lookup' && spec.reference === reference);
  if (joins.length === 0) return 0;
  const waitMs = Math.max(...joins.map(([, wait]) => wait)) / 1000;
  if (!hasOwnTimes(plan)) return waitMs + MARGIN_MS.byArrival;
  const toleranceMs = outOfOrderOf(policy) / 1000 + Math.max(0, policy.lateArrivalSeconds ?? 0) * 1000;
  return waitMs + toleranceMs + MARGIN_MS.byOwnTimes;
}
