import type { JobInput, JobOutput, JobTerms } from '#core/api';
import { must, newerFormat, Zone } from '#core/base';
import { isKeyedByDevice } from '#core/events';
import { given, planQuery, type Cause, type Plan, type TimePolicy } from '#languages/stream-sql';
import type { Settings } from '#platform/settings';

/** As it is stored: each alias of the query has its entry. docs/internals/formats.md is the contract. */
export interface JobSpec extends JobTerms {
  readonly format: 1;
  readonly inputs: Record<string, JobInput>;
  readonly outputs: Record<string, JobOutput>;
  /** Rows with an earlier time are not written, since their windows may lack events from before the start. */
  readonly outputFromMs?: number;
}

export function specOf(group: { readonly name: string; readonly spec: unknown }): JobSpec {
  const { format } = group.spec as { format: number };
  if (format !== 1) throw newerFormat(`The job "${group.name}"`, format);
  return group.spec as JobSpec;
}

export const streamOf = (alias: string, { inputs }: JobTerms): string | undefined => {
  const input = given({ name: alias }, inputs) ?? { stream: alias };
  return 'stream' in input ? input.stream : undefined;
};

export const planOf = (terms: JobTerms, limits: Pick<Settings, 'maxSqlBytes' | 'maxSqlDepth'>): Plan =>
  planQuery(terms.query, {
    ...limits,
    locale: { zone: terms.timeZone ? new Zone(terms.timeZone) : undefined, ignoreCase: terms.ignoreCase },
    isKeyedByDevice: (alias) => isKeyedByDevice(streamOf(alias, terms) ?? ''),
    declaredKeyOf(name) {
      const input = given({ name }, terms.inputs);
      return input && 'stream' in input && input.partitionKey
        ? { stream: input.stream, path: input.partitionKey }
        : undefined;
    },
  });

export const policyOf = ({ policy = 'exact', outOfOrderSeconds, lateArrivalSeconds }: JobTerms): TimePolicy => ({
  name: policy,
  outOfOrderSeconds,
  lateArrivalSeconds,
});

export const arrivalOf = ({ arrivalMs }: Cause): number => must(arrivalMs, 'a live event has an arrival');
