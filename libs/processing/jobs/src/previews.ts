import { Inject, Injectable } from '@nestjs/common';
import { z } from 'zod';
import { InlineFile, JobTerms, PastRange, type Explanation, type JobCheck, type Preview } from '#core/api';
import { errorText, itemAt, ResourceName, TidegateError } from '#core/base';
import { FileOptions } from '#core/definitions';
import { RecordView, type LogRecord } from '#core/events';
import {
  Engine,
  explain,
  given,
  openFunctions,
  runOnFiles,
  State,
  type QueryFile,
  type SqlRecord,
} from '#languages/stream-sql';
import { QueryError } from '#languages/syntax';
import { EventLog } from '#platform/kafka';
import { Settings } from '#platform/settings';
import { ConsumerGroups, JOB_KIND, PastLanes } from '#streams/groups';
import { withoutRepeats } from '#streams/leases';
import type { StreamEntity } from '#streams/streams';
import { planOf, policyOf, specOf, type JobSpec } from './job.js';
import { JobBinder, type BoundJob } from './job-binder.js';
import { JobMemory } from './job-memory.js';
import { Messages, messagesFor } from './messages.js';
import { PreviewSink } from './preview-sink.js';
import { queryFileOf, References } from './references.js';
import { unseenFields } from './unseen-fields.js';

export const CheckRequest = JobTerms.extend({
  job: ResourceName.optional().describe(
    'The job that these terms would change. It supplies the entries that they lack.',
  ),
});
export type CheckRequest = z.output<typeof CheckRequest>;

export const PreviewRequest = CheckRequest.extend({
  events: z
    .int()
    .min(1)
    .max(100_000)
    .optional()
    .describe('How many of the latest events of each stream to read. Defaults to 1000.'),
  ...PastRange.partial().shape,
  files: z
    .record(z.string(), FileOptions.omit({ encoding: true }).extend(InlineFile.shape))
    .optional()
    .describe('By alias, to read in place of all streams.'),
})
  .refine(({ from, to }) => from ?? !to, { path: ['from'], error: 'A range needs its start' })
  .refine(({ from, events, files }) => !from || !(events ?? files), {
    path: ['from'],
    error: 'A range cannot go with a number of events, or with files',
  })
  .refine(({ from, to = new Date() }) => !(from instanceof Date) || from < to, {
    path: ['from'],
    error: 'Expected a time before the end of the range',
  });
export type PreviewRequest = z.output<typeof PreviewRequest>;

const MAX_INPUT_BYTES = 32 * 1024 * 1024;
/** Other requests wait for a batch, whose rows may each call a slow function. */
const ROWS_A_BATCH = 16;
const EVENTS_CHECKED = 100;
/** The rest of the preview's time is left for the windows that are open by then. */
const RANGE_LIMITS = { events: 1_000_000, ms: 5000 };

/** Runs a query over recent events, a range of time or files, and writes nothing. */
@Injectable()
export class JobPreviews {
  constructor(
    private readonly binder: JobBinder,
    private readonly references: References,
    private readonly groups: ConsumerGroups,
    private readonly eventLog: EventLog,
    private readonly memory: JobMemory,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async run({ events = 1000, from, to, files, job: name, ...terms }: PreviewRequest): Promise<Preview> {
    const inherited = await this.#specOf(name);
    if (files) return this.#runOnFiles(terms, files, inherited);
    const job = await this.binder.bind(terms, { inherited, needsOutputs: false });
    const { plan, spec } = job;
    const sink = new PreviewSink();
    const functions = await openFunctions(plan, spec.functions);
    const state = new State(this.memory);
    const engine = new Engine(plan, { sink, functions, state, policy: policyOf(spec) });
    engine.limitBatches(ROWS_A_BATCH);
    let stoppedAt;
    try {
      if (from) stoppedAt = await this.#feedRange(engine, job, { from, to }, sink);
      else await this.#feedRecent(engine, job, events, sink);
      while (!engine.finish(sink.shouldPause) && !sink.isCut) await sink.pause();
    } finally {
      functions?.dispose();
      state.dispose();
    }
    return { ...sink.toPreview(plan, engine.counters), stoppedAt, plan: await this.#explain(job) };
  }

  /** What creating the job would say of it. */
  async check({ job, ...terms }: CheckRequest): Promise<JobCheck> {
    const inherited = await this.#specOf(job);
    let plan;
    try {
      plan = explain(planOf(terms, this.settings));
      return { plan: await this.#explain(await this.binder.bind(terms, { inherited })) };
    } catch (error) {
      if (!(error instanceof TidegateError) || error.kind === 'unavailable') throw error;
      const place = error instanceof QueryError && error.place;
      const problem = { code: error.code, message: errorText(error), detail: error.message, ...error.blame, ...place };
      return { plan, problem };
    }
  }

  async #specOf(job: string | undefined): Promise<JobSpec | undefined> {
    return job === undefined ? undefined : specOf(await this.groups.of(JOB_KIND, job));
  }

  /** A query can be judged without its events, so a stream that cannot be read only gives no warnings. */
  async #explain({ plan, readings }: BoundJob): Promise<Explanation> {
    const notes = [...plan.notes];
    for (const { input, stream } of readings.filter(({ input }) => input.paths.length > 0)) {
      const records = await this.#recent(stream, EVENTS_CHECKED).catch(() => undefined);
      if (records) notes.push(...unseenFields(plan, input, records, this.settings.maxJsonDepth));
    }
    return { ...explain(plan), notes };
  }

  async #runOnFiles(terms: JobTerms, inline: Record<string, InlineFile>, inherited?: JobSpec): Promise<Preview> {
    const plan = planOf(terms, this.settings);
    const sink = new PreviewSink();
    const attached = Object.entries(terms.inputs ?? {}).flatMap(([alias, input]) =>
      'file' in input ? [[alias, input.file] as const] : [],
    );
    const files = Object.fromEntries(
      [...attached, ...Object.entries(inline)].map(([alias, file]) => [alias, queryFileOf(file)]),
    );
    const references = new Map<string, QueryFile | readonly SqlRecord[]>(Object.entries(files));
    for (const alias of plan.references.filter((alias) => !given(alias, files))) {
      const entry = given(alias, terms.inputs) ?? given(alias, inherited?.inputs);
      const input = await this.binder.bindReference(plan, alias, entry);
      references.set(alias.name, await this.references.read(alias.name, input, plan));
    }
    const { maxMessageBytes, maxJsonDepth } = this.settings;
    const counters = await runOnFiles(plan, {
      inputs: files,
      references: Object.fromEntries(references),
      functions: terms.functions ?? {},
      policy: policyOf(terms),
      reading: { maxMessageBytes, maxJsonDepth, note() {} },
      memory: this.memory,
      sink,
      isFull: sink.shouldPause,
      flush: sink.pause,
    });
    return sink.toPreview(plan, counters);
  }

  /** Returns the time at which a limit stopped it, if one did. */
  async #feedRange(
    engine: Engine,
    { plan, spec, readings }: BoundJob,
    { from, to }: z.output<typeof PastRange>,
    sink: PreviewSink,
  ): Promise<Date | undefined> {
    const stopMs = performance.now() + RANGE_LIMITS.ms;
    const end = new Date(Math.min(to?.getTime() ?? Infinity, Date.now()));
    const batches = messagesFor(readings, this.settings.maxJsonDepth);
    const past = await PastLanes.between(this.eventLog, batches.keys(), from === 'earliest' ? new Date(0) : from, end);
    let nextMs = await past.nextMs();
    await this.references.preview(engine, plan, spec, nextMs === undefined ? [] : [nextMs, end.getTime()]);

    for (let events = 0; nextMs !== undefined; nextMs = await past.nextMs()) {
      if (sink.isCut || events >= RANGE_LIMITS.events || performance.now() > stopMs) return new Date(nextMs);
      const messages = past.gather(batches, ROWS_A_BATCH);
      events += messages.events.size;
      engine.push(messages.inputs, messages.events);
      messages.clear();
      if (sink.shouldPause()) await sink.pause();
    }
    return undefined;
  }

  async #feedRecent(
    engine: Engine,
    { plan, spec, readings }: BoundJob,
    events: number,
    sink: PreviewSink,
  ): Promise<void> {
    const recent = await Promise.all(readings.map(({ stream }) => this.#recent(stream, events)));
    await this.references.preview(
      engine,
      plan,
      spec,
      recent.flat().map(({ arrivalMs }) => arrivalMs),
    );

    const { shouldPause, pause } = sink;
    for (const [index, reading] of readings.entries()) {
      const messages = new Messages([reading], this.settings.maxJsonDepth);
      const records = itemAt(recent, index);
      for (const [at, record] of records.entries()) {
        messages.add(RecordView.of(record), false, false);
        if (messages.hasRoomFor(ROWS_A_BATCH) && at + 1 < records.length) continue;
        engine.push(messages.inputs, messages.events);
        messages.clear();
        if (shouldPause()) await pause();
      }
    }
  }

  async #recent({ name: stream }: StreamEntity, count: number): Promise<LogRecord[]> {
    const starts = await this.eventLog.offsetsAt(stream, 'earliest');
    const ends = await this.eventLog.offsetsAt(stream, 'latest');
    let latest: LogRecord[] = [];
    for (const [partition, end] of ends.entries()) {
      const start = { stream, partition, offset: Math.max(itemAt(starts, partition), end - count) };
      const records: LogRecord[] = [];
      let bytes = 0;
      for await (const record of this.eventLog.recordsIn({ ...start, end })) {
        if ((bytes += record.body.length) > MAX_INPUT_BYTES)
          throw new TidegateError(
            'preview.too_large',
            `The events are over the limit of ${MAX_INPUT_BYTES} bytes.`,
            'Try fewer.',
          );
        records.push(record);
      }
      const unrepeated = withoutRepeats({ ...start, liveFrom: 0, origins: {} }, records);
      latest = latest
        .concat(unrepeated)
        .sort((a, b) => a.arrivalMs - b.arrivalMs)
        .slice(-count);
    }
    return latest;
  }
}
