import assert from 'node:assert/strict';
import { itemAt, pause } from '#core/base';
import { TELEMETRY } from '#core/events';
import { Task } from './backlog.js';
import type { Row } from './expected-rows.js';
import { addDevices } from './fleet.js';
import {
  CPU,
  figuresOf,
  medianOf,
  RATE,
  rounded,
  secondsFor,
  type Figure,
  type Finding,
  type Options,
} from './measure.js';
import { Readings } from './readings.js';
import { cpuSeconds } from './usage.js';
import { WorkloadHub } from './workload-hub.js';
import { EVERYDAY, type Workload } from './workloads.js';

const EVENTS_A_MS = 20;
const SENDS_EVERY_MS = 10;
const MOST_A_SEND = 4000;
/** A consumer begins this far back, which warms it and fills its windows. */
const LEAD_MS = 12_000;
const SETTLING_MS = 1000;
const RUN_MS = 5000;
/** A job may wait this long between checkpoints, and its lag shows what it has not saved. */
const MOST_LAG = 6000 * EVENTS_A_MS;
const LIVE = 'µs of CPU an event, live';
const BACKLOG = 'µs in a backlog';

/** Sends each event at its own time, until it is stopped. */
class LiveFleet {
  readonly #firstMs = Date.now();
  readonly #sending: Promise<void>;
  #sent = 0;
  #isStopped = false;

  constructor(private readonly site: WorkloadHub) {
    this.#sending = this.#send();
    this.#sending.catch(() => {});
  }

  get sent(): number {
    return this.#sent;
  }

  /** Gives what it has sent. */
  async stop(): Promise<Readings> {
    this.#isStopped = true;
    await this.#sending;
    return new Readings({ count: this.#sent, firstMs: this.#firstMs });
  }

  async #send(): Promise<void> {
    const readings = new Readings({ count: Infinity, firstMs: this.#firstMs });
    while (!this.#isStopped) {
      const end = Math.min((Date.now() - this.#firstMs) * EVENTS_A_MS, this.#sent + MOST_A_SEND);
      await Promise.all([pause(SENDS_EVERY_MS), this.site.append(TELEMETRY, readings.records(this.#sent, end))]);
      this.#sent = end;
    }
  }
}

async function runLive(site: WorkloadHub, fleet: LiveFleet, workload: Workload, runs: number) {
  console.error(`Live: ${workload.title}`);
  const output = await site.addStream();
  const start = new Date(Date.now() - LEAD_MS).toISOString();
  const running = itemAt(await site.begin(new Map([[output, workload.tidegate]]), TELEMETRY, start), 0);
  await site.untilLag(running, 1000 * EVENTS_A_MS);
  await pause(SETTLING_MS);
  const samples = [];
  while (samples.length < runs) {
    const sent = fleet.sent;
    const used = cpuSeconds(site.pidsFor(running));
    const seconds = await secondsFor(() => pause(RUN_MS));
    const events = fleet.sent - sent;
    // The rate shows whether the load kept its pace.
    samples.push({ [LIVE]: ((cpuSeconds(site.pidsFor(running)) - used) * 1e6) / events, [RATE]: events / seconds });
  }
  assert.ok((await site.lagOf(running)) < MOST_LAG, `${workload.title} does not keep up.`);
  await site.end(running);
  const commanded: Row[] | undefined = workload.sendsCommands && (await site.takeCommands());
  return { workload, samples, output, commanded };
}

/** Each everyday workload in turn, on a hub of its own that a steady load reaches. */
export async function measureLive(
  { runs }: Options,
  backlogAs: (name: string, workload: Workload) => Promise<Figure[]>,
): Promise<Finding> {
  const workloads: Workload[] = Object.values(EVERYDAY);
  const figures: Figure[] = [];
  for (const workload of workloads)
    for (const figure of await backlogAs(workload.title, workload))
      if (figure.unit === CPU) figures.push({ ...figure, unit: BACKLOG });

  const site = await WorkloadHub.start(new Readings({ count: 0 }), 2);
  let fleet;
  try {
    await addDevices(site.hub, site.readings.devices);
    fleet = new LiveFleet(site);
    await pause(LEAD_MS);
    const results = [];
    // A job under TIMESTAMP BY reads the log from its start, so those go while it is short.
    for (const workload of workloads.toSorted((a, b) => Number(!a.isTimed) - Number(!b.isTimed)))
      results.push(await runLive(site, fleet, workload, runs));
    // The checks would hold the load up, so they come after it.
    const sent = await fleet.stop();
    for (const { workload, samples, output, commanded } of results) {
      const { expected } = new Task(workload, sent);
      if (commanded) await expected.assertAre([commanded]);
      else assert.ok(await expected.assertInclude(site.rowsIn(output, workload.unpack)), `${output} has no row.`);
      figures.push(...figuresOf(workload.title, samples));
    }
  } finally {
    await fleet?.stop().catch(() => {});
    await site.close();
  }
  const costs = workloads.map(
    ({ title }) => (medianOf(figures, title, LIVE) ?? NaN) / (medianOf(figures, title, BACKLOG) ?? NaN),
  );
  const measured = rounded(Math.max(...costs));
  return {
    title: `Live, at ${EVENTS_A_MS * 1000} events a second`,
    figures,
    outcomes: [{ name: 'CPU time, live to backlog, at worst', measured, sign: '×', target: { atMost: 2 } }],
  };
}
