/** These are about the hub's key, the address or the moment, and say nothing about a row. */
const NOT_ABOUT_ROWS = [401, 403, 404, 408, 429];
/** How often in a row a refusal must come to count as lasting. */
const LASTING_REFUSALS = 4;

export interface Sent {
  readonly rows: number;
  /** Whether a refusal has split the request already. */
  readonly isPart: boolean;
  /** Of these same rows, before this try. */
  readonly refusals: number;
}

export type NextStep =
  { readonly kind: 'done' | 'give-up' | 'halve' } | { readonly kind: 'repeat'; readonly refusals: number };

/** What follows from a webhook's answer. `status` is undefined if none came. */
export function nextStep(status: number | undefined, { rows, isPart, refusals }: Sent): NextStep {
  if (status !== undefined && status < 300) return { kind: 'done' };
  const isRefusal = status !== undefined && status >= 400 && status < 500 && !NOT_ABOUT_ROWS.includes(status);
  if (!isRefusal) return { kind: 'repeat', refusals: 0 };
  const isLasting = refusals + 1 >= LASTING_REFUSALS;
  if (rows > 1 && (isLasting || isPart)) return { kind: 'halve' };
  return isLasting ? { kind: 'give-up' } : { kind: 'repeat', refusals: refusals + 1 };
}
