import { readFileSync } from 'node:fs';
import kafkajs from 'kafkajs';
import { expect, onTestFinished, test } from 'vitest';
import { createKafkaToken, KAFKA_TOKEN_SECONDS } from '#core/credentials';
import { EventLog } from '#platform/kafka';
import { eventually, typed, unique } from '#testing';
import { useSharedHub } from '#testing/vitest';

const hub = useSharedHub();
const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ConfigResourceTypes, ResourcePatternTypes } = kafkajs;

function askForToken({ name, primaryKey }, body = 'grant_type=client_credentials') {
  const headers = {
    authorization: `Basic ${btoa(`${name}:${encodeURIComponent(primaryKey)}`)}`,
    'content-type': 'application/x-www-form-urlencoded',
  };
  return hub.request('POST', '/api/token', body, headers);
}
const addPolicy = (...permissions) => hub.post('/api/policies', { name: unique('policy'), permissions });
const tokenFor = async (...permissions) => (await askForToken(await addPolicy(...permissions))).json.access_token;

const optionsFor = (token) => ({
  brokers: [`localhost:${hub.status.ports.kafka}`],
  ssl: { ca: hub.ca },
  sasl: {
    mechanism: 'oauthbearer',
    oauthBearerProvider: async () => ({ value: typeof token === 'string' ? token : token() }),
  },
});

async function connected(kind, token, config) {
  const client = new kafkajs.Kafka({
    ...optionsFor(token),
    logLevel: 0,
    retry: { retries: kind === 'consumer' ? 8 : 0 },
  })[kind](config);
  onTestFinished(() => client.disconnect());
  await client.connect();
  return client;
}

/** One that the hub has given out earlier, and that has so many seconds left. */
const tokenWith = (seconds) =>
  createKafkaToken(readFileSync(hub.folder.path('secrets', 'token.key'), 'utf8'), {
    reader: 'reader',
    policy: 'any',
    nowMs: Date.now() - (KAFKA_TOKEN_SECONDS - seconds) * 1000,
  });

test("a stock consumer reads plain records under a group of its own, and keeps that group's offsets", async () => {
  const [device, token, groupId, seen] = [
    await hub.connectedDevice(),
    await tokenFor('ServiceConnect'),
    unique('own'),
    [],
  ];
  const consumer = await connected('consumer', token, { groupId, maxWaitTimeInMs: 100 });
  await consumer.subscribe({ topic: 'tidegate.telemetry' });
  await consumer.run({ eachMessage: async ({ message }) => void seen.push(message) });
  await eventually(async () => (await device.send('bödy', '$.mid=m1&größe=7'), expect(seen).not.toEqual([])));
  await consumer.disconnect();
  const { key, value, headers } = seen[0];
  const texts = [
    key,
    value,
    headers['iothub-connection-device-id'],
    headers['message-id'],
    headers['größe'],
    headers['tidegate-format'],
  ].map(String);
  expect(texts).toEqual([device.id, 'bödy', device.id, 'm1', '7', '1']);
  const admin = await connected('admin', token);
  expect(await admin.listTopics()).toContain('tidegate.telemetry');
  const [{ partitions }] = await admin.fetchOffsets({ groupId, topics: ['tidegate.telemetry'] });
  expect(partitions.map(({ offset }) => Number(offset))).toContain(Number(seen.at(-1).offset) + 1);
});

test('a token can do nothing else', async () => {
  const [token, topic] = [await tokenFor('ServiceConnect', 'DataWrite', 'Manage'), `tidegate.${await hub.addStream()}`];
  const [admin, producer] = [
    await connected('admin', token),
    await connected('producer', token, { createPartitioner: kafkajs.Partitioners.DefaultPartitioner }),
  ];
  const acl = {
    resourceType: AclResourceTypes.TOPIC,
    resourceName: '*',
    resourcePatternType: ResourcePatternTypes.LITERAL,
    principal: 'User:reader',
    host: '*',
    operation: AclOperationTypes.ALL,
    permissionType: AclPermissionTypes.ALLOW,
  };
  for (const attempt of [
    () => producer.send({ topic, messages: [{ value: 'forged' }] }),
    () => admin.createTopics({ topics: [{ topic: 'tidegate.mine' }] }),
    () => admin.deleteTopics({ topics: [topic] }),
    () =>
      admin.alterConfigs({
        resources: [
          { type: ConfigResourceTypes.TOPIC, name: topic, configEntries: [{ name: 'retention.ms', value: '1' }] },
        ],
      }),
    () => admin.describeConfigs({ resources: [{ type: ConfigResourceTypes.BROKER, name: '1' }] }),
    () => admin.createAcls({ acl: [acl] }),
  ])
    await expect(attempt().catch((error) => Promise.reject(error.errors?.[0] ?? error))).rejects.toThrow(/authoriz/i);
});

test("only with DataRead does it see definitions' streams", async () => {
  const topic = `tidegate-${(await hub.define([typed('n Integer')])).view.status.stream}`;
  const topicsFor = async (...permissions) => (await connected('admin', await tokenFor(...permissions))).listTopics();
  expect(await topicsFor('ServiceConnect', 'DataRead')).toContain(topic);
  expect((await topicsFor('ServiceConnect')).filter((name) => !name.startsWith('tidegate.'))).toEqual([]);
});

test('a token that is altered or has run out is refused, and so is the password of the services', async () => {
  const [head, claims, signature] = (await tokenFor('ServiceConnect')).split('.');
  const raised = Buffer.from(Buffer.from(claims, 'base64url').toString().replace('"reader"', '"tidegate"')).toString(
    'base64url',
  );
  const unsigned = `${Buffer.from('{"alg":"none"}').toString('base64url')}.${raised}.`;
  // kafkajs takes the broker's refusal for a success, and finds out with its first request.
  const reads = async (token) => (await connected('admin', token)).listTopics().then(Boolean, () => false);
  const tokens = [tokenWith(60), tokenWith(-60), [head, raised, signature].join('.'), unsigned];
  expect(await Promise.all(tokens.map(reads))).toEqual([true, false, false, false]);
  const inside = new kafkajs.Kafka({
    ...optionsFor(''),
    sasl: hub.kafka.options.sasl,
    logLevel: 0,
    retry: { retries: 0 },
  });
  await expect(inside.admin().connect()).rejects.toThrow(/mechanism/i);
});

test('reading goes on while tokens are renewed, and ends within 5 minutes of its policy', async () => {
  const policy = await addPolicy('ServiceConnect');
  expect((await askForToken(policy)).json).toMatchObject({
    token_type: 'Bearer',
    expires_in: expect.toSatisfy((seconds) => seconds <= 270),
  });
  expect((await askForToken(policy, 'grant_type=password')).status).toBe(400);
  await hub.post(`/api/policies/${policy.name}/rotate`, { key: 'primary' });
  expect((await askForToken(policy)).status).toBe(401);

  let [latest, isRenewed] = [undefined, true];
  const log = new EventLog(
    optionsFor(() => (isRenewed ? (latest = tokenWith(13)) : latest)),
    console,
  );
  onTestFinished(() => log.close());
  // kafkajs signs in again 10 s before a token ends.
  const tokens = new Set();
  await eventually(async () => (await log.offsetsAt('telemetry', 'latest'), expect(tokens.add(latest).size).toBe(3)));
  isRenewed = false;
  await eventually(() => expect(log.offsetsAt('telemetry', 'latest')).rejects.toThrow(/Kafka/), 45);
});
