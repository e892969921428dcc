import { duration } from '../../ui/format';
import { comparisonIn, COMPARISONS, coverageIn } from './conditions';
import type { RuleTerms } from './draft';

export function describeTrigger({ when, silentSeconds, forSeconds }: RuleTerms): string {
  if (silentSeconds) return `Silent for ${duration(silentSeconds)}`;
  const delay = forSeconds ? ` for ${duration(forSeconds)}` : '';
  const comparison = comparisonIn(when);
  if (!comparison) return `${when}${delay}`;
  const { field, operator, limit, tag } = comparison;
  return `${field} is ${COMPARISONS[operator]} ${limit ?? `the tag "${tag}"`}${delay}`;
}

export function describeDevices({ devices }: RuleTerms): string {
  const coverage = coverageIn(devices);
  if (coverage.kind === 'tag') return `${coverage.tag} is ${coverage.value}`;
  return coverage.kind === 'ids' ? coverage.ids : (devices ?? 'All');
}

export function describeChannels({ notify, escalate }: RuleTerms): string {
  const first = notify.join(', ') || 'Nobody';
  return escalate ? `${first}, and ${escalate.notify.join(', ')} after ${duration(escalate.afterSeconds)}` : first;
}
