import { errorText, TidegateError } from '#core/base';

export interface Finding {
  readonly level: 'ok' | 'warning' | 'fault';
  readonly subject: string;
  readonly text: string;
  readonly remedy?: string;
}

export const ok = (subject: string, text: string): Finding => ({ level: 'ok', subject, text });

const trouble =
  (level: Finding['level']) =>
  (subject: string, text: string, remedy: string | undefined): Finding => ({ level, subject, text, remedy });
export const warning = trouble('warning');
export const fault = trouble('fault');

/** A check that cannot be made is a finding too, and the others go on. */
export const orFault = (subject: string, check: Promise<Finding[]>): Promise<Finding[]> =>
  check.catch((error: unknown) => [
    error instanceof TidegateError
      ? fault(subject, error.message, error.remedy)
      : fault(subject, errorText(error), undefined),
  ]);

/** A frozen service accepts a connection and never answers. */
export const PATIENCE_MS = 10_000;

export const patience = (): AbortSignal => AbortSignal.timeout(PATIENCE_MS);
