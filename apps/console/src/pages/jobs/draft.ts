import type { Answer, JobInput, JobOutput, JobTerms, Preview } from '#core/api';

/** A job that is being edited keeps entries for names that the query may use again. */
export interface Draft extends JobTerms {
  readonly inputs: Record<string, JobInput>;
  readonly outputs: Record<string, JobOutput>;
  readonly functions: Record<string, string>;
  /** The names whose files the stored job has. */
  readonly keptFiles: readonly string[];
}

export const NEW_DRAFT: Draft = {
  query: `SELECT IoTHub.ConnectionDeviceId AS device, System.Timestamp() AS time, AVG(Data) AS mean
INTO averages
FROM telemetry
GROUP BY IoTHub.ConnectionDeviceId, TumblingWindow(second, 10)`,
  inputs: {},
  outputs: {},
  functions: {},
  keptFiles: [],
};

/** The hub shows an attached file by its size alone, and keeps it if a change does not name it. */
export function draftOf(job: Answer<'GET /api/jobs/:name'>): Draft {
  const { name, plan, status, etag, usedBy, inputs, outputs, functions = {}, ...terms } = job;
  const named = Object.entries(inputs).filter(([, input]) => !('file' in input));
  const keptFiles = Object.entries(inputs).flatMap(([alias, input]) => ('file' in input ? alias : []));
  return { ...terms, inputs: Object.fromEntries(named), outputs, functions, keptFiles } as Draft;
}

/** Leaves out the entries that the query does not use, which the hub would refuse. */
export function termsOf(
  { inputs, outputs, functions, keptFiles, ...terms }: Draft,
  plan: Preview['plan'] | undefined,
): JobTerms {
  const only = <Entry>(entries: Record<string, Entry>, used: readonly string[] = []) =>
    Object.fromEntries(Object.entries(entries).filter(([alias]) => used.includes(alias)));
  return {
    ...terms,
    inputs: only(inputs, plan && [...plan.inputs, ...plan.references]),
    outputs: only(outputs, plan?.outputs),
    functions: only(functions, plan?.functions),
  };
}

/** A job waits so many seconds for events out of order, unless it says otherwise. */
export const usualWaitOf = ({ policy = 'exact' }: JobTerms): number => (policy === 'exact' ? 5 : 0);
