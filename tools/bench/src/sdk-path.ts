import assert from 'node:assert/strict';
import { itemAt } from '#core/base';
import { deviceHeaders, TELEMETRY } from '#core/events';
import { EventLog, partitionForKey } from '#platform/kafka';
import { Program, range, unique, type Hub } from '#testing';
import { alternate, RATE, ratios, type Finding, type Options } from './measure.js';

const AT_ONCE = 20_000;

/** Each is a program of its own, and prints its rate from its first batch to its last. */
const TIMING = `const [events, group, connectionString, url, broker] = process.argv.slice(1);
  let [count, first] = [0, undefined];
  async function counted(more, close) {
    first ??= { atMs: performance.now(), count: more };
    if ((count += more) < events) return;
    console.log(JSON.stringify({ count, rate: Math.round(((count - first.count) * 1000) / (performance.now() - first.atMs)) }));
    process.exit();
  }`;

const SDK = `import { EventProcessorHost } from 'tidegate'; ${TIMING}
  await new EventProcessorHost({ connectionString, url, consumerGroup: group }).register({
    processEvents({ state }, batch) {
      state.set('count', (state.get('count') ?? 0) + batch.length);
      counted(batch.length);
    },
  });`;

const KAFKAJS = `import kafkajs from 'kafkajs'; ${TIMING}
  const [, name, key] = /KeyName=(.*);SharedAccessKey=(.*)/.exec(connectionString);
  const ask = { method: 'POST', headers: { authorization: 'Basic ' + btoa(name + ':' + key) }, body: new URLSearchParams({ grant_type: 'client_credentials' }) };
  const oauthBearerProvider = async () => ({ value: (await (await fetch(url + '/api/token', ask)).json()).access_token });
  const ssl = { ca: await (await fetch(url + '/ca.pem')).text() };
  const consumer = new kafkajs.Kafka({ brokers: [broker], ssl, sasl: { mechanism: 'oauthbearer', oauthBearerProvider }, logLevel: 0 }).consumer({ groupId: group });
  await consumer.connect();
  await consumer.subscribe({ topic: 'tidegate.telemetry', fromBeginning: true });
  await consumer.run({ partitionsConsumedConcurrently: 4, eachBatch: ({ batch }) => counted(batch.messages.length) });`;

async function fill(hub: Hub, events: number, deviceCount: number): Promise<void> {
  const log = new EventLog(hub.kafka.options, console);
  const writer = log.sharedWriter(TELEMETRY);
  const devices = range(deviceCount).map((number) => {
    const deviceId = `device-${number}`;
    return {
      deviceId,
      key: Buffer.from(deviceId),
      headers: deviceHeaders({ deviceId, generationId: '1' }, { system: {}, application: [] }),
    };
  });
  for (let sent = 0; sent < events; sent += AT_ONCE) {
    const appends = range(Math.min(AT_ONCE, events - sent)).map((index) => {
      const { deviceId: DeviceId, key, headers } = itemAt(devices, index % deviceCount);
      const body = Buffer.from(
        JSON.stringify({ DeviceId, Index: sent + index, Data: index % 40, Date: '2030-01-31T08:00:00.000Z' }),
      );
      return writer.append(partitionForKey(key, 4), { key, headers, body });
    });
    await Promise.all(new Set(appends));
  }
  log.close();
}

/** Programs outside the hub that only count telemetry, over the readers' listener. */
export async function measureSdk(hub: Hub, { runs, scale, hasPeers, events = 3_000_000 }: Options): Promise<Finding> {
  await fill(hub, events, 1000 * scale);
  const { ownerConnectionString, apiUrl, ports } = hub.status;
  const reading = (source: string) => async () => {
    const { name } = await hub.post<{ name: string }>('/api/consumer-groups', { name: unique('counting') });
    const program = new Program([
      '--input-type=module',
      '-e',
      source,
      `${events}`,
      name,
      ownerConnectionString,
      apiUrl,
      `localhost:${ports.kafka}`,
    ]);
    assert.deepEqual(await program.exited, [0, null], program.output);
    const { count, rate } = JSON.parse(program.output) as { count: number; rate: number };
    assert.equal(count, events);
    return { [RATE]: rate };
  };
  const of = "Tidegate's SDK";
  const to = 'A kafkajs consumer';
  const figures = await alternate({ [of]: reading(SDK), [to]: hasPeers && reading(KAFKAJS) }, runs);
  return {
    title: `Counting ${events} events in a program of your own`,
    figures,
    outcomes: ratios(figures, { name: 'The SDK, to kafkajs', of, to }),
  };
}
