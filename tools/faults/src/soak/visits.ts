// What people and programs do to a hub beside writing to it. Each throws if the hub lets it down.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import rhea, { type ConnectionOptions, type EventContext } from 'rhea';
import { SERVICES } from '#clients/local-stack';
import { itemAt } from '#core/base';
import { createSasToken, OWNER_POLICY } from '#core/credentials';
import { TELEMETRY } from '#core/events';
import { partitionForKey } from '#platform/kafka';
import type { Cluster } from '../cluster/cluster.js';
import type { Load } from '../load/load.js';

export interface Visit {
  readonly everyMs: number;
  make(turn: number): Promise<unknown>;
}

const PATIENCE_MS = 30_000;
const AMQP_EVENTS = 50;

const ROUTES = [
  '/api/overview',
  '/api/consumer-groups/tally',
  '/api/jobs/windows',
  '/api/dead-letters',
  '/devices',
  '/twins/device-0',
  '/api/devices/device-0/commands',
  '/odata/Keyed?$top=200&$orderby=N desc',
  '/odata',
];

export function visitsOf(cluster: Cluster, load: Load): Record<string, Visit> {
  const deviceAt = (turn: number) => itemAt(load.devices, turn % load.devices.length);
  return {
    reconnections: { everyMs: 500, make: async (turn) => deviceAt(turn).reconnect() },
    'API reads': { everyMs: 500, make: (turn) => load.api.call('GET', itemAt(ROUTES, turn % ROUTES.length)) },
    'AMQP readers': { everyMs: 1000, make: (turn) => readOverAmqp(cluster, deviceAt(turn).options.id) },
    scrapes: { everyMs: 15_000, make: () => scrape(cluster) },
  };
}

async function scrape(cluster: Cluster): Promise<void> {
  for (const { healthPort } of SERVICES.flatMap((service) => cluster.replicas(service))) {
    const response = await fetch(`http://127.0.0.1:${healthPort}/metrics`, {
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    assert.match(await response.text(), /^tidegate_build_info/m);
  }
}

/** Connects, signs in, reads the first events of a device's partition, and leaves. */
async function readOverAmqp(cluster: Cluster, deviceId: string): Promise<void> {
  const { kafka, site } = cluster;
  const partition = partitionForKey(Buffer.from(deviceId), (await kafka.log.offsetsAt(TELEMETRY, 'latest')).length);
  const port = itemAt(cluster.replicas('service-gateway'), 0).options.settings.amqpsPort;
  const ca = readFileSync(site.folder.path('tls', 'ca.pem'));
  const target = { host: 'localhost', port, transport: 'tls', ca, reconnect: false } as ConnectionOptions;
  const connection = rhea.create_container().connect(target);
  connection.on('disconnected', () => {}).on('error', () => {});
  const signal = AbortSignal.timeout(PATIENCE_MS);
  try {
    const token = createSasToken({
      resource: 'localhost',
      key: site.secrets.ownerKey,
      policy: OWNER_POLICY,
      expiresAtMs: Date.now() + 3_600_000,
    });
    const replies = connection.open_receiver('$cbs');
    const application_properties = { operation: 'put-token', name: 'localhost' };
    connection.open_sender('$cbs').send({ message_id: 1, application_properties, body: token });
    const [{ message }] = (await once(replies, 'message', { signal })) as [EventContext];
    assert.equal(message?.application_properties?.['status-code'], 200);

    const source = `${TELEMETRY}/ConsumerGroups/$Default/Partitions/${partition}`;
    const events = connection.open_receiver({ source, credit_window: 0 });
    events.add_credit(AMQP_EVENTS);
    await once(events, 'message', { signal });
  } finally {
    connection.close();
  }
}
