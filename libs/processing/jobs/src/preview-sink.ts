import { setImmediate } from 'node:timers/promises';
import type { Counters, Preview } from '#core/api';
import { groupBy, lastOf, parseExact, plainText } from '#core/base';
import { explain, JobHalt, type Plan, type Sink } from '#languages/stream-sql';

const LIMITS = { rows: 1000, outputLength: 8 * 1024 * 1024, failures: 100, ms: 10_000 };
const SLICE_MS = 10;

/** Takes what a preview gives, and keeps it within its limits. */
export class PreviewSink implements Sink {
  readonly rows: { output: string; json: string }[] = [];
  readonly failures: Preview['failures'][number][] = [];
  isCut = false;
  #length = 0;
  readonly #deadlineMs = performance.now() + LIMITS.ms;
  #sliceEndMs = 0;

  readonly write: Sink['write'] = (output, results) =>
    results.forEach((row) => {
      this.isCut ||= this.rows.length === LIMITS.rows || this.#length > LIMITS.outputLength;
      if (this.isCut) return;
      this.rows.push({ output, json: results.json(row).toText() });
      this.#length += lastOf(this.rows).json.length;
    });

  readonly fail: Sink['fail'] = ({ step, reason, cause: { stream, partition, offset } }) => {
    if (this.failures.length < LIMITS.failures)
      this.failures.push({ step, reason: plainText(reason, 2000), stream, partition, offset });
  };

  readonly shouldPause = (): boolean => performance.now() > this.#sliceEndMs;

  /** Other requests are served meanwhile. */
  readonly pause = async (): Promise<void> => {
    if (performance.now() > this.#deadlineMs)
      throw new JobHalt(
        `The preview ran past the limit of ${LIMITS.ms / 1000} s. Try fewer events, or a shorter range.`,
      );
    await setImmediate();
    this.#sliceEndMs = performance.now() + SLICE_MS;
  };

  toPreview(plan: Plan, counters: ReadonlyMap<string, Counters>): Preview {
    const rows = groupBy(this.rows, ({ output }) => output);
    return {
      outputs: Object.fromEntries(
        plan.outputs.map(({ name }) => [name, rows.get(name)?.map(({ json }) => parseExact(json)) ?? []]),
      ),
      isCut: this.isCut,
      steps: [...counters].map(([name, counts]) => ({ name, ...counts })),
      failures: this.failures,
      plan: explain(plan),
    };
  }
}
