import { isNumeric, leavesOf, textOf } from '../../api/json';
import { idsOf } from '../../ui/typed';
import { coverageIn, type Comparison } from './conditions';

/** Tells whether a device's id and tags are enough to decide this condition on twins. */
export const isToldByTags = (devices: string | undefined): boolean => coverageIn(devices).kind !== 'condition';

/** Gives the limit that a rule sets for one device, if it covers it. Its `devices` must be told by tags. */
export function ownLimit(
  { limit, tag }: Comparison,
  devices: string | undefined,
  twin: { deviceId: string; tags?: unknown },
): number | undefined {
  const tags = new Map(leavesOf(twin.tags));
  const coverage = coverageIn(devices);
  if (coverage.kind === 'ids' && !idsOf(coverage.ids)?.includes(twin.deviceId)) return undefined;
  if (coverage.kind === 'tag' && textOf(tags.get(coverage.tag) ?? null) !== coverage.value) return undefined;
  if (tag === undefined) return limit;
  const own = tags.get(tag);
  return isNumeric(own) ? Number(own.toString()) : undefined;
}
