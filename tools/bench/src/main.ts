// Acknowledged MQTT publishes into Kafka, beside the peer, on the same broker and cores. See docs/performance.md.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import os from 'node:os';
import { parseArgs } from 'node:util';
import { EventLog } from '#event-log';
import { TELEMETRY } from '#events';
import { Hub, range } from '#testing';
import { Publisher, type Login } from './load.js';
import { MosquittoPipe } from './mosquitto.js';

const { values } = parseArgs({
  options: {
    connections: { type: 'string', default: '100' },
    'in-flight': { type: 'string', default: '20' },
    events: { type: 'string', default: '500000' },
    runs: { type: 'string', default: '3' },
    json: { type: 'boolean', default: false },
  },
});
const [connections, inFlight, runs] = [Number(values.connections), Number(values['in-flight']), Number(values.runs)];
const eventsEach = Math.ceil(Number(values.events) / connections);
const events = eventsEach * connections;
assert.ok(
  [connections, inFlight, runs, events].every((count) => Number.isInteger(count) && count > 0),
  'Each option is a positive whole number.',
);

interface Contender {
  readonly name: string;
  readonly port: number;
  readonly stream: string;
  /** `done` resolves when Kafka has every event. */
  open(): Promise<{ done?: Promise<unknown> }>;
  readonly rates: number[];
}

async function eventsPerSecond(contender: Contender, logins: readonly Login[], log: EventLog): Promise<number> {
  const stored = async () => (await log.offsetsAt(contender.stream, 'latest')).reduce((sum, end) => sum + end);
  const before = await stored();
  const { done } = await contender.open();
  const publishers: Publisher[] = [];
  for (const login of logins) publishers.push(await Publisher.connect(contender.port, login));

  const startMs = performance.now();
  await Promise.all([done, ...publishers.map((publisher) => publisher.publish(eventsEach, inFlight))]);
  const seconds = (performance.now() - startMs) / 1000;

  for (const publisher of publishers) publisher.close();
  assert.equal((await stored()) - before, events, `Kafka does not hold each of ${contender.name}'s events once.`);
  return Math.round(events / seconds);
}

function summary({ name, rates }: Contender) {
  const sorted = rates.toSorted((a, b) => a - b);
  return { name, median: sorted[Math.floor(sorted.length / 2)]!, min: sorted[0]!, max: sorted.at(-1)! };
}

function peakMemoryMb(pid: number): number | null {
  if (process.platform !== 'linux') return null;
  return Math.round(Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]) / 1024);
}

const hub = await Hub.start();
const log = new EventLog(hub.kafka.options, console);
let pipe: MosquittoPipe | undefined;
try {
  const logins: Login[] = [];
  for (const index of range(connections)) logins.push((await hub.addDevice(`sensor-${index}`)).credentials());
  await hub.post('/api/streams', { name: 'peer' });
  pipe = await MosquittoPipe.start(hub, 'tidegate.peer');
  const contenders: Contender[] = [
    { name: 'Tidegate', port: hub.status.ports.mqtt, stream: TELEMETRY, open: () => Promise.resolve({}), rates: [] },
    { name: 'Mosquitto | kcat', port: pipe.port, stream: 'peer', open: () => pipe!.open(events), rates: [] },
  ];

  for (const run of range(runs + 1)) {
    for (const contender of contenders) {
      const rate = await eventsPerSecond(contender, logins, log);
      console.error(`${run === 0 ? 'warm-up' : `run ${run}`}: ${contender.name} ${rate.toLocaleString('en')} a second`);
      if (run > 0) contender.rates.push(rate);
    }
  }

  const results = contenders.map(summary);
  const ratio = Number((results[0]!.median / results[1]!.median).toFixed(2));
  const gatewayPeakMb = peakMemoryMb(hub.pids('device-gateway')[0]!);
  const machine = `${os.availableParallelism()} cores of ${os.cpus()[0]?.model}, Node ${process.version}`;
  if (values.json) {
    console.log(JSON.stringify({ connections, inFlight, events, machine, results, ratio, gatewayPeakMb }, null, 2));
  } else {
    console.log(
      `\nMQTT QoS 1 into Kafka, in events a second: ${connections} connections, ${inFlight} in flight each, ${events} events a run`,
    );
    console.table(Object.fromEntries(results.map(({ name, ...rates }) => [name, rates])));
    console.log(
      `Tidegate runs at ${ratio} times the peer's rate. Gateway's peak memory: ${gatewayPeakMb ?? 'unknown'} MB. ${machine}.`,
    );
  }
} finally {
  pipe?.stop();
  log.close();
  await hub.remove();
}
