import { createHash } from 'node:crypto';
import type { JobView } from '#core/api';
import { errorText, TidegateError, type JsonObject } from '#core/base';
import { given, type Alias, type Plan } from '#languages/stream-sql';
import type { Path } from './faults.js';
import type { EntryOf } from './hub-file.js';
import type { StreamNames } from './stream-names.js';

export type JobEntry = EntryOf<'jobs'>;
type Terms = Pick<
  JobView,
  'query' | 'policy' | 'outOfOrderSeconds' | 'lateArrivalSeconds' | 'timeZone' | 'ignoreCase'
> &
  Partial<Record<'inputs' | 'outputs' | 'functions', JsonObject>>;

/** The hub's defaults are filled in, so that leaving a term out sets it back. */
export function jobState({ query, inputs, outputs, functions, policy = 'exact', ...terms }: Terms): JsonObject {
  const isExact = policy === 'exact';
  const { outOfOrderSeconds = isExact ? 5 : 0, lateArrivalSeconds = isExact ? undefined : 5 } = terms;
  const { timeZone = 'UTC', ignoreCase = false } = terms;
  return { query, inputs, outputs, functions, policy, outOfOrderSeconds, lateArrivalSeconds, timeZone, ignoreCase };
}

/** As the hub shows them: a file by its size and hash. */
export const shownInputs = (inputs: JobEntry['inputs']): JsonObject =>
  Object.fromEntries(
    Object.entries(inputs).map(([alias, input]): [string, object] => {
      if (!('file' in input)) return [alias, input];
      const { text, ...options } = input.file;
      const sha256 = createHash('sha256').update(text).digest('hex');
      return [alias, { file: { ...options, bytes: Buffer.byteLength(text), sha256 } }];
    }),
  );

/** Gives each name in the query its entry, as the hub stores them. */
export function boundJob(
  job: JobEntry,
  planOf: (job: JobEntry) => Plan,
  streams: StreamNames,
  refuse: (path: Path, message: string | undefined) => void,
): JobEntry {
  let plan: Plan;
  try {
    plan = planOf(job);
  } catch (error) {
    if (!(error instanceof TidegateError)) throw error;
    refuse(['query'], errorText(error));
    return job;
  }

  function bind<Entry>(
    member: 'inputs' | 'outputs',
    entries: Record<string, Entry>,
    aliases: readonly Alias[],
    settle: (alias: Alias, entry: Entry | undefined, refuseIt: (message: string | undefined) => void) => Entry,
  ): Record<string, Entry> {
    const isFor = (key: string, { name }: Alias) => key.toLowerCase() === name.toLowerCase();
    for (const key of Object.keys(entries).filter((key) => !aliases.some((alias) => isFor(key, alias))))
      refuse([member, key], `The query does not use it. It has: ${aliases.map(({ name }) => name).join(', ')}.`);
    return Object.fromEntries(
      aliases.map((alias) => {
        const key = Object.keys(entries).find((key) => isFor(key, alias));
        return [
          alias.name,
          settle(alias, given(alias, entries), (message) => refuse(key ? [member, key] : ['query'], message)),
        ];
      }),
    );
  }

  const inputs = bind('inputs', job.inputs, [...plan.inputs, ...plan.references], (alias, entry, refuseIt) => {
    const [isReference, name] = [plan.references.includes(alias), streams.forAlias(alias.name)];
    const input = entry ?? (isReference ? { dataSet: name } : { stream: name });
    if ('stream' in input === isReference)
      refuseIt(
        `The query uses it as ${isReference ? 'reference data, since ON does not bound the times' : 'a stream'}.`,
      );
    else if ('stream' in input) refuseIt(streams.faultOf(input.stream, 'read'));
    else if ('dataSet' in input) refuseIt(streams.faultOf(input.dataSet, 'definition'));
    return input;
  });

  const outputs = bind('outputs', job.outputs, plan.outputs, (alias, entry, refuseIt) => {
    const output =
      entry ?? (alias.name.toLowerCase() === 'commands' ? { commands: {} } : { stream: streams.forAlias(alias.name) });
    if ('commands' in output || 'webhook' in output) return output;
    const name = 'stream' in output ? output.stream : output.definition;
    refuseIt(streams.faultOf(name, 'stream' in output ? 'write' : 'definition'));
    if (Object.values(inputs).some((input) => 'stream' in input && input.stream === name))
      refuseIt(`The job reads "${name}", so writing to it would never end.`);
    return streams.kindOf(name) === 'definition' ? { definition: name } : output;
  });

  const functions = plan.functions.flatMap((alias) => {
    const source = given(alias, job.functions);
    return source === undefined ? [] : [[alias.name, source] as const];
  });
  return { ...job, inputs, outputs, functions: Object.fromEntries(functions) };
}
