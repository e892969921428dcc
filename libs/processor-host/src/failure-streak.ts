import type { LogRecord } from '#events';

const OUTAGE_SENDERS = 3;

export const senderOf = ({ key }: LogRecord): string | undefined => key?.toString();

/** The senders whose events have failed, with no success between, in one group's tasks on this worker. */
export class FailureStreak {
  readonly #senders = new Set<string | undefined>();

  /** One sender's failures point at its events. Those of several point at something that they all need. */
  get isOutage(): boolean {
    return this.#senders.size >= OUTAGE_SENDERS;
  }

  failed(records: readonly LogRecord[]): void {
    const senders = new Set(records.map(senderOf));
    if (senders.size === 1 && !this.isOutage) this.#senders.add([...senders][0]);
  }

  succeeded(): void {
    this.#senders.clear();
  }
}
