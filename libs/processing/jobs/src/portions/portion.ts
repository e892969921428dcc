import type { JobTerms } from '#core/api';
import { itemAt } from '#core/base';
import type { Digest, Failure } from '#languages/stream-sql';
import type { LogRange } from '#platform/kafka';
import type { Position } from '#streams/leases';
import type { JobSpec } from '../job.js';

/** Of both types below. A worker claims only what is in its own, so two releases can run side by side. */
export const PORTION_FORMAT = 1;

/** After so long a task reads a portion itself, since its worker may have died. */
export const DIGEST_WAIT_MS = 5000;

/** One partition's part of a portion. */
export type Range = LogRange & Pick<Position, 'liveFrom'>;

/** The events that came to a job's partitions between two times, with all that it takes to digest them. */
export interface Portion {
  readonly groupId: number;
  readonly terms: JobTerms;
  readonly commandsFromHistory: boolean;
  readonly ranges: readonly Range[];
}

/** Without what only the second phase needs, which may be large or secret. */
export function termsOfPortions({ inputs, outputs, functions, ...terms }: JobSpec): JobTerms {
  return { ...terms, inputs: Object.fromEntries(Object.entries(inputs).filter(([, input]) => 'stream' in input)) };
}

/** A portion's digest is a list of these. Time stands still within one, and a checkpoint may follow any. */
export interface Section {
  /** Of its first event. */
  readonly arrivalMs: number;
  readonly events: number;
  readonly digest: Digest;
  readonly failures: readonly Failure[];
  /** By range. `firstSequences` has the origins that the portion had not met before. */
  readonly reached: readonly (Pick<Position, 'offset' | 'origins'> & {
    readonly firstSequences: Position['origins'];
  })[];
}

/** Where a task stands after a section. Nothing, if that has counted a copy of a record from before its portion. */
export function positionsAfter(positions: readonly Position[], { reached }: Section): Position[] | undefined {
  const hasRepeat = positions.some(({ origins }, at) =>
    Object.entries(itemAt(reached, at).firstSequences).some(([origin, first]) => first <= (origins[origin] ?? -1)),
  );
  if (hasRepeat) return undefined;
  return positions.map((position, at) => ({
    ...position,
    offset: itemAt(reached, at).offset,
    origins: { ...position.origins, ...itemAt(reached, at).origins },
  }));
}
