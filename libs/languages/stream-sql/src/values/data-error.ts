import { TidegateError } from '#core/base';

/** One value cannot be used. Its event becomes a dead letter, and the job goes on. */
export class DataError extends Error {}

/** The query's own terms keep the event out: its CREATE TABLE, or its policy for time. It is a dead letter all the same. */
export class Exclusion extends DataError {}

/** Text such as "nan" stands in a number's place. What is made of it is NULL, and the event goes on. */
export class NoReading extends DataError {}

/** The job cannot go on until somebody changes it. */
export class JobHalt extends TidegateError {
  constructor(message: string) {
    super('job.invalid', message);
  }
}

/** Gives what the work gives, or nothing if it meets a value that it cannot use. */
export function unlessDataError<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof DataError) return undefined;
    throw error;
  }
}
