import { collectDefaultMetrics, Counter, Gauge, Registry } from 'prom-client';
import { errorText, withinMs, type Log } from '#core/base';

export type Sample = readonly [labels: Readonly<Record<string, string>>, value: number];
type Read = () => readonly Sample[] | Promise<readonly Sample[]>;

/** This is under Prometheus's default of 10 s, so that a frozen Kafka or Postgres costs only the figures that come from it. */
const READ_MS = 7000;

/** The first walk every socket of a gateway. The second would need a timer every 10 ms to be true. */
const COSTLY_DEFAULTS = /^nodejs_(active_|eventloop_lag_(?!seconds))/;

/** What a service tells Prometheus. Values are read at the scrape, so counting is adding to a plain number. */
export class Metrics {
  readonly #registry = new Registry();
  readonly contentType = this.#registry.contentType;

  constructor(
    service: string,
    private readonly log: Log,
  ) {
    this.#registry.setDefaultLabels({ service });
  }

  includeProcess(): void {
    collectDefaultMetrics({ register: this.#registry, eventLoopMonitoringPrecision: 60_000 });
    for (const { name } of this.#registry.getMetricsAsArray())
      if (COSTLY_DEFAULTS.test(name)) this.#registry.removeSingleMetric(name);
  }

  gauge(name: string, help: string, labelNames: readonly string[], read: Read): void {
    const gauge: Gauge = new Gauge({ name, help, labelNames, registers: [], collect: () => this.#fill(gauge, read) });
    this.#registry.registerMetric(gauge);
  }

  /** `read` gives the totals so far. */
  counter(name: string, help: string, labelNames: readonly string[], read: Read): void {
    const collect = () => this.#fill(counter, read);
    const counter: Counter = new Counter({ name, help, labelNames, registers: [], collect });
    this.#registry.registerMetric(counter);
  }

  /** A counter with one label, whose values must come from a fixed list. Returns the function that adds one. */
  countBy<Value extends string>(name: string, help: string, label: string): (value: Value) => void {
    const counter = new Counter({ name, help, labelNames: [label], registers: [this.#registry] });
    return (value) => counter.inc({ [label]: value });
  }

  text(): Promise<string> {
    return this.#registry.metrics();
  }

  /** What cannot be read is left out, since an old value or a zero would pass for the truth. */
  async #fill(metric: Gauge | Counter, read: Read): Promise<void> {
    let samples: readonly Sample[] = [];
    const reading = async () => void (samples = await read());
    await withinMs(
      READ_MS,
      reading().catch((error) => this.log.debug(`Cannot read a metric: ${errorText(error)}`)),
    );
    metric.reset();
    metric.remove({});
    for (const [labels, value] of samples) metric.inc(labels, value);
  }
}
