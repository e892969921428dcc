import type { TimePolicy } from '../time/policy.js';
import { holdsRows, type Node, type Plan } from './plan.js';

/** Tells whether a node that reads events can work on any portion of the log, knowing nothing of what came before. */
function fitsFirstPhase({ spec }: Node, policy: TimePolicy['name']): boolean {
  switch (spec.kind) {
    case 'source':
      return !spec.timestamp || policy === 'exact';
    case 'filter':
    case 'apply':
      return true;
    case 'project':
      return spec.output === undefined;
    case 'window':
      return spec.window.kind !== 'sliding' && spec.aggregates.every(({ kind }) => kind !== 'list');
    default:
      return false;
  }
}

/** Tells whether its events can be summed up in portions by other runs, whose digests one run then merges. */
export function hasTwoPhases({ nodes, needsSandbox }: Plan, policy: TimePolicy['name']): boolean {
  const passingEvents = new Set<Node>();
  for (const node of nodes) {
    const readsEvents =
      node.spec.kind === 'source' || [...node.left, ...node.right].some((it) => passingEvents.has(it));
    if (!readsEvents) continue;
    if (!fitsFirstPhase(node, policy)) return false;
    if (!holdsRows(node)) passingEvents.add(node);
  }
  return !needsSandbox;
}
