/** How often in a row a refusal must come to count as lasting. */
const LASTING_REFUSALS = 4;

export interface Sent {
  readonly items: number;
  /** Whether a refusal has split the batch already. */
  readonly isPart: boolean;
  /** Of these same items, before this try. */
  readonly refusals: number;
}

export type NextStep = { readonly kind: 'give-up' | 'halve' } | { readonly kind: 'repeat'; readonly refusals: number };

/** What follows from a try that has failed. */
export function nextStep(isRefusal: boolean, { items, isPart, refusals }: Sent): NextStep {
  if (!isRefusal) return { kind: 'repeat', refusals: 0 };
  const isLasting = refusals + 1 >= LASTING_REFUSALS;
  if (items > 1 && (isLasting || isPart)) return { kind: 'halve' };
  return isLasting ? { kind: 'give-up' } : { kind: 'repeat', refusals: refusals + 1 };
}
