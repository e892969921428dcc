import { inspect } from 'node:util';

/** What went wrong, in terms that each edge maps to an HTTP status, an MQTT code or an exit status. */
export type FaultKind =
  | 'invalid'
  | 'unauthorized'
  | 'forbidden'
  | 'not_found'
  | 'exists'
  | 'conflict'
  | 'stale'
  | 'too_large'
  | 'unsupported'
  | 'full'
  | 'unimplemented'
  | 'bad_answer'
  | 'unavailable'
  | 'timeout';

/** An expected fault. Programs read `code`; people read `message` and `remedy`. */
export class TidegateError extends Error {
  override readonly name = 'TidegateError';
  readonly kind: FaultKind;

  constructor(
    readonly code: `${string}.${FaultKind}`,
    message: string,
    readonly remedy?: string,
  ) {
    super(message);
    this.kind = code.slice(code.lastIndexOf('.') + 1) as FaultKind;
  }
}

/** For stored data whose version this release does not know. */
export const newerFormat = (what: string, format: unknown): TidegateError =>
  new TidegateError(
    'format.conflict',
    `${what} has format ${String(format)}, which a newer release wrote.`,
    'Use that release, or a later one.',
  );

/** What is wrong with the event at `index` of a request. */
export interface Fault {
  readonly index: number;
  /** For CSV and JSON Lines, counted from 1. */
  readonly line?: number;
  readonly path: string;
  readonly message: string;
}

export type EventFault = Omit<Fault, 'index'>;

/** Enough for two in every event of the largest request. */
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
    const { index, line, path, message } = faults[0]!;
    super(
      'events.invalid',
      `${line ? `Line ${line}` : `Event ${index}`}${path && `, ${path}`}: ${message}`,
      `Nothing was stored. \`errors\` lists ${listed}. Mend them, and send all again.`,
    );
  }
}

/** One line for a person, from anything that can be thrown. */
export function errorText(error: unknown): string {
  if (error instanceof TidegateError) return [error.message, error.remedy].filter(Boolean).join(' ');
  const text = ownText(error);
  const cause = error instanceof Error && error.cause !== undefined ? ownText(error.cause) : '';
  return text.includes(cause) ? text : `${text}: ${cause}`;
}

function ownText(error: unknown): string {
  if (error instanceof AggregateError && !error.message) return error.errors.map(ownText).join('; ');
  if (error instanceof Error) return error.message || error.name;
  return typeof error === 'string' ? error : inspect(error, { breakLength: Infinity });
}
