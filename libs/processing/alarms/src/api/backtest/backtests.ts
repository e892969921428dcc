import { setImmediate as nextTurn } from 'node:timers/promises';
import { Inject, Injectable } from '@nestjs/common';
import type { BacktestRequest, BacktestUpdate } from '#core/api';
import { itemAt, TidegateError } from '#core/base';
import { isKeyedByDevice } from '#core/events';
import { TimedRows } from '#data/data-sets';
import { devicesMatching, readTwinValues, readUptime } from '#devices/registry';
import { EventLog } from '#platform/kafka';
import { Database } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { Streams } from '#streams/streams';
import { TwinFacts } from '../../rules/twin-facts.js';
import { Watcher, type WatcherOptions } from '../../rules/watcher.js';
import { Batch } from '../../running/batch.js';
import { AlarmRules } from '../alarm-rules.js';
import { Excursions } from './excursions.js';
import { pastOfRows, pastOfStream, type Range, type Stretch } from './past.js';
import { Trends } from './trends.js';

const PROGRESS_EVERY_MS = 250;

interface Trial {
  readonly watcher: Watcher;
  readonly excursions: Excursions;
  readonly range: Range;
  readonly past: AsyncIterable<Stretch>;
  /** It is called once it is known where the past begins. */
  readonly beginTrends: (fromMs: number) => Trends;
}

/** Tries rules on the past, with the machine that runs them live. Twins count as they are now. */
@Injectable()
export class Backtests {
  constructor(
    private readonly database: Database,
    private readonly eventLog: EventLog,
    private readonly streams: Streams,
    private readonly rows: TimedRows,
    private readonly rules: AlarmRules,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  /** Refuses a faulty request at once. The work is done as the updates are read. */
  async start(
    { rule, dataSet, chart, from, to: until }: BacktestRequest,
    signal: AbortSignal,
  ): Promise<AsyncIterable<BacktestUpdate>> {
    const now = await this.database.value<Date>('SELECT clock_timestamp()');
    const range = { from, to: until && until < now ? until : now };
    if (from !== 'earliest' && from >= range.to)
      throw new TidegateError('input.invalid', 'The range must begin in the past, and before its end.', undefined, {
        member: 'from',
      });
    const terms = { ...rule, name: rule.name ?? 'trial', stream: dataSet ?? rule.stream };
    this.rules.check(terms);

    const excursions = new Excursions();
    let trends: Trends | undefined;
    const options: WatcherOptions = {
      rules: [{ id: '', terms, sinceMs: -Infinity }],
      isOfDevices: isKeyedByDevice(terms.stream),
      facts: new TwinFacts((asked, ids) => readTwinValues(this.database, asked, ids)),
      limits: this.settings,
      onStep: excursions.note,
      onReading: (judge, deviceId) => trends?.add(judge, deviceId),
    };
    const watcher = new Watcher(options);
    const { fields } = itemAt(watcher.rules, 0).judge;
    const past = dataSet
      ? pastOfRows(dataSet, await this.rows.read(dataSet, { ...range, fields }, signal))
      : pastOfStream(this.eventLog, (await this.streams.get(terms.stream)).name, range);
    const beginTrends = (fromMs: number) => (trends = new Trends(fromMs, range.to.getTime(), chart));
    return this.#run({ watcher, excursions, range, past, beginTrends }, signal);
  }

  async *#run(
    { watcher, excursions, range, past, beginTrends }: Trial,
    signal: AbortSignal,
  ): AsyncGenerator<BacktestUpdate> {
    const toMs = range.to.getTime();
    const rule = itemAt(watcher.rules, 0);
    watcher.watches.uptime = await readUptime(this.database);
    const roster = rule.hasRoster ? await devicesMatching(this.database, rule.devices) : [];
    // Before the first event that is still kept, nothing says that a device was silent.
    const begin = (fromMs: number) => {
      for (const { id, sinceMs } of roster) watcher.expect(rule, id, Math.max(fromMs, Math.floor(sinceMs)));
      return { fromMs, trends: beginTrends(fromMs) };
    };
    let begun: ReturnType<typeof begin> | undefined;
    let toldMs = -Infinity;
    for await (const stretch of past) {
      if (signal.aborted) return;
      begun ??= begin(stretch.firstMs);
      const batch = new Batch(watcher, Infinity);
      stretch.addTo(batch);
      await watcher.prepare(batch.waiting, Infinity);
      batch.finish();
      watcher.watches.changed = [];
      await nextTurn();
      if (performance.now() - toldMs < PROGRESS_EVERY_MS) continue;
      toldMs = performance.now();
      const share = (Math.max(stretch.firstMs, batch.lastMs) - begun.fromMs) / (toMs - begun.fromMs);
      yield { progress: { events: watcher.events, share } };
    }
    const { fromMs, trends } = begun ?? begin(range.from === 'earliest' ? toMs : range.from.getTime());
    watcher.watches.advance(toMs, false);
    const alarms = excursions.listed.toSorted((a, b) => a.raisedAt.getTime() - b.raisedAt.getTime());
    const series = trends.seriesOf(alarms.map(({ deviceId }) => deviceId));
    const { events } = watcher;
    const warnings =
      events === 0 ? ['There are no events in that time.'] : await this.rules.warningsOf(rule.terms, [rule.doubts]);
    yield {
      result: { alarms, alarmCount: excursions.count, events, from: new Date(fromMs), to: range.to, series, warnings },
    };
  }
}
