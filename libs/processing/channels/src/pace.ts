// The more messages a person has had lately, the longer the next one gathers notices.
import { itemAt } from '#core/base';

const LATELY_MS = 30 * 60_000;
/** These follow the first message, the second and so on. */
const GAPS_MS = [2, 5, 20, 60, 120, 300].map((seconds) => seconds * 1000);

/** A critical alarm or an escalation waits no longer. */
const URGENT_GAP_MS = 60_000;

export const MESSAGES_REMEMBERED = GAPS_MS.length;

/** Tells how long the next message must wait. The times of the last ones come newest first. */
export function waitMsAfter(sentAtMs: readonly number[], nowMs: number, isUrgent = false): number {
  const lately = sentAtMs.slice(0, MESSAGES_REMEMBERED).filter((ms) => ms > nowMs - LATELY_MS && ms <= nowMs);
  if (lately.length === 0) return 0;
  const gapMs = Math.min(itemAt(GAPS_MS, lately.length - 1), isUrgent ? URGENT_GAP_MS : Infinity);
  return Math.max(0, itemAt(lately, 0) + gapMs - nowMs);
}
