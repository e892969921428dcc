import { errorText, TidegateError, type Blame, type ErrorKind } from '#core/base';
import type { Fault } from '#core/events';
export interface ProblemDetails extends Blame {
  readonly code: TidegateError['code'];
  readonly detail: string;
  readonly remedy?: string;
  readonly errors?: readonly Fault[];
}

/** An answer of failure. One with no problem details comes from a proxy, so the hub itself was not reached. */
export class HubError extends TidegateError {
  readonly status: number;
  /** What is wrong with each posted event. */
  readonly eventFaults: readonly Fault[];

  constructor({ status, statusText }: Response, problem: ProblemDetails | undefined) {
    const { code = 'hub.unavailable', detail, remedy, member, subject, faults, errors = [] } = problem ?? {};
    super(code, detail ?? `The hub answered ${`${status} ${statusText}`.trim()}.`, remedy, { member, subject, faults });
    this.status = status;
    this.eventFaults = errors;
  }
}

/** The member at fault is `ca` or `url`, as the SDK names its options. */
export function unreachable(url: string, error: Error): TidegateError {
  const cause = (error.cause ?? error) as { code?: unknown };
  const message = `Cannot reach the hub at ${url}: ${errorText(cause)}.`;
  // These words are in the codes that OpenSSL and Node give to a certificate that is not trusted.
  return /CERT|SIGNATURE/.test(String(cause.code))
    ? new TidegateError('hub.unavailable', message, "Give the hub's CA as `ca`: see `tidegate ca`.", { member: 'ca' })
    : new TidegateError('hub.unavailable', message, 'Is it running, and is `url` right?', { member: 'url' });
}

/** For `catch`, where one kind of error means that there is no answer. */
export const ignoring =
  (kind: ErrorKind) =>
  (error: unknown): undefined => {
    if (!(error instanceof TidegateError && error.kind === kind)) throw error;
  };
