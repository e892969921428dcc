import { itemAt, TidegateError } from '#core/base';

/** This is what is wrong with the event at `index` of a request. */
export interface Fault {
  readonly index: number;
  /** In CSV and JSON Lines it has a line, counted from 1. */
  readonly line?: number;
  readonly path: string;
  readonly message: string;
  /** This is the option of the request that would let the value be read. */
  readonly member?: string;
}

export type EventFault = Omit<Fault, 'index'>;

/** This is enough for two in every event of the largest request. */
const FAULTS_LISTED = 200_000;

export class InvalidEventsError extends TidegateError {
  static throwIfAny<Event>(events: readonly Event[], faultsOf: (event: Event) => readonly EventFault[]): void {
    const faults: Fault[] = [];
    for (const [index, event] of events.entries()) {
      for (const fault of faultsOf(event)) {
        if (faults.length === FAULTS_LISTED) throw new InvalidEventsError(faults, `the first ${FAULTS_LISTED} faults`);
        faults.push({ index, ...fault });
      }
    }
    if (faults.length > 0) throw new InvalidEventsError(faults, 'every fault');
  }

  private constructor(
    readonly faults: readonly Fault[],
    listed: string,
  ) {
    const { index, line, path, message } = itemAt(faults, 0);
    super(
      'events.invalid',
      `${line ? `Line ${line}` : `Event ${index}`}${path && `, ${path}`}: ${message}`,
      `Nothing was stored. \`errors\` lists ${listed}. Mend them, and send all again.`,
    );
  }
}
