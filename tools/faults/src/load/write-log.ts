import type { Outcome } from '../evidence.js';

/** What one writer was told of each of its writes. */
export class WriteLog {
  readonly outcomes: Outcome[] = [];
  acknowledged = 0;
  lastAcknowledged = -1;

  /** Numbers the next write, which is unknown until it is settled. */
  begin(): number {
    return this.outcomes.push('unknown') - 1;
  }

  settle(n: number, outcome: Outcome): void {
    this.outcomes[n] = outcome;
    if (outcome !== 'acknowledged') return;
    this.acknowledged++;
    this.lastAcknowledged = n;
  }
}
