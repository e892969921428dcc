import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import kafkajs from 'kafkajs';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { BACKING_USER, javaEnvironment, kafkaJars, runStep } from '#clients/local-stack';
import { encodeHeaders } from '#core/events';
import { EventLog, MAX_RECORD_BYTES } from '#platform/kafka';
import { eventually, range } from '#testing';
import { Kafka } from './cluster/kafka.js';
import { prepareSite } from './cluster/site.js';

const { AclOperationTypes, AclPermissionTypes, AclResourceTypes, ConfigResourceTypes, ResourcePatternTypes } = kafkajs;
const silent = { debug() {}, info() {}, warn() {}, error() {} };
const folder = mkdtempSync(path.join(os.tmpdir(), 'tidegate-faults-'));
const TENANTS = ['nobody', 'reader', 'writer'];
let site, kafka, admin, inside, secure;

beforeAll(async () => {
  site = await prepareSite(folder, true);
  const password = site.secrets.kafkaPassword;
  const source = path.join(import.meta.dirname, 'testing/HostPolicy.java');
  const jars = path.join(await kafkaJars(console.log), '*');
  // A machine may have the compiler's module without the command javac.
  const javac = ['com.sun.tools.javac.Main', '-proc:none', '-d', folder];
  await runStep('compile', 'java', ['-cp', jars, ...javac, source], { env: javaEnvironment() });
  const users = [BACKING_USER, ...TENANTS].map((user) => `user_${user}="${password}"`).join(' ');
  const login = `org.apache.kafka.common.security.plain.PlainLoginModule required username="${BACKING_USER}"`;
  const properties = [
    'create.topic.policy.class.name=HostPolicy',
    'alter.config.policy.class.name=HostPolicy',
    `listener.name.inside.plain.sasl.jaas.config=${login} password="${password}" ${users};`,
  ];
  kafka = await Kafka.prepare(site, 3, { properties, classFolder: folder });
  inside = { brokers: kafka.addresses, sasl: { mechanism: 'plain', username: BACKING_USER, password } };
  secure = {
    brokers: kafka.settings.kafkaBrokers,
    ssl: { ca: readFileSync(site.tls.caFile) },
    sasl: { ...inside.sasl, mechanism: 'scram-sha-512' },
  };
  admin = new kafkajs.Kafka({ ...inside, logLevel: 0 }).admin();
});

afterAll(async () => {
  await admin.disconnect();
  await kafka.stop();
  rmSync(folder, { recursive: true, force: true });
});

function open(options) {
  const log = new EventLog(options, silent);
  onTestFinished(() => log.close());
  return log;
}

const shape = (name, more) => ({ name, partitions: 1, retentionDays: 7, ...more });
const record = (bytes) => ({ key: null, headers: encodeHeaders([]), body: Buffer.alloc(bytes, 'x') });
const refusal = (kind, words) => ({ kind, message: expect.stringMatching(words) });

/** kafkajs keeps its first sign-in among the options. */
function signedIn(options, change) {
  return { ...options, sasl: { ...options.sasl, authenticationProvider: undefined, ...change } };
}

async function sizesIn(log, stream, count) {
  const reader = log.reader([{ stream, partition: 0, offset: 0 }]);
  onTestFinished(() => reader.close());
  const sizes = [];
  while (sizes.length < count)
    for (const { records } of await reader.read()) sizes.push(...records.map(({ body }) => body.length));
  return sizes;
}

// The tests follow one cluster, from two brokers to three, and then to one of those dead.
test('a cluster that is down is waited for, and one with too few brokers stops the start', async () => {
  await expect(open(secure).ping()).rejects.toMatchObject({ kind: 'unavailable' });
  for (const { process } of kafka.brokers.slice(0, 2)) process.start();
  await eventually(() => kafka.log.ping(), 120);
  const tooFew = refusal('conflict', 'TIDEGATE_KAFKA_BROKERS.*only 2 broker');
  await eventually(() => expect(kafka.log.createStream(shape('early'))).rejects.toMatchObject(tooFew));
});

describe('with all its brokers', () => {
  beforeAll(async () => {
    kafka.start();
    await eventually(() => kafka.assertWhole(), 120);
    await admin.connect();
  });

  test.each([7, null, 0.01])("a stream kept for %s days fits a host's policy", async (retentionDays) => {
    const stream = shape(`kept-${retentionDays}`, { retentionDays });
    expect(await open(secure).createStream(stream)).toBe(1);
    await open(secure).changeRetention({ ...stream, retentionDays: 0.5 });
    const resources = [{ type: ConfigResourceTypes.TOPIC, name: `tidegate.${stream.name}` }];
    await eventually(async () => {
      const [{ configEntries }] = (await admin.describeConfigs({ resources })).resources;
      expect(Object.fromEntries(configEntries.map((entry) => [entry.configName, entry.configValue]))).toMatchObject({
        'retention.ms': '43200000',
        'message.timestamp.type': 'LogAppendTime',
        'min.insync.replicas': '2',
      });
    });
  });

  test('the largest record fits behind a batch that is all but full', async () => {
    const log = open(inside);
    await log.createStream(shape('large'));
    const sizes = [511 * 1024, MAX_RECORD_BYTES];
    await Promise.all(sizes.map((bytes) => log.sharedWriter('large').append(0, record(bytes))));
    expect(await sizesIn(log, 'large', 2)).toEqual(sizes);
  });

  test("a policy's refusal is passed on in its own words", async () => {
    await expect(open(secure).createStream(shape('wide', { partitions: 31 }))).rejects.toMatchObject(
      refusal('invalid', 'TIDEGATE_KAFKA_BROKERS.*tidegate.wide: num.partitions may be at most 30'),
    );
  });

  test('a topic that the broker compresses beyond reading is refused', async () => {
    await kafka.log.createStream(shape('squeezed'));
    const configEntries = [{ name: 'compression.type', value: 'zstd' }];
    const topic = { type: ConfigResourceTypes.TOPIC, name: 'tidegate.squeezed' };
    await admin.alterConfigs({ resources: [{ ...topic, configEntries }] });
    const unreadable = refusal('invalid', 'compression.type zstd');
    await eventually(() => expect(kafka.log.createStream(shape('squeezed'))).rejects.toMatchObject(unreadable));
  });

  test.each([
    ['SCRAM password', () => signedIn(secure, { password: 'wrong' }), 'unauthorized', '_PASSWORD'],
    ['PLAIN password', () => signedIn(inside, { password: 'wrong' }), 'unauthorized', '_PASSWORD'],
    ['mechanism', () => signedIn(secure, { mechanism: 'plain' }), 'unauthorized', '_SASL_MECHANISM'],
    ['CA', () => ({ ...secure, ssl: true }), 'bad_answer', 'TIDEGATE_KAFKA_CA_FILE'],
    ['name', () => ({ ...secure, ssl: { ...secure.ssl, servername: 'other' } }), 'bad_answer', 'KAFKA_BROKERS'],
    ['lack of a user', () => ({ ...secure, sasl: undefined }), 'unauthorized', '_USERNAME'],
    ['use of TLS', () => ({ ...inside, ssl: true }), 'bad_answer', 'TIDEGATE_KAFKA_TLS'],
    ['lack of TLS', () => ({ ...secure, ssl: false }), 'bad_answer', 'TIDEGATE_KAFKA_TLS'],
  ])('a wrong %s stops the start', async (_, options, kind, setting) => {
    await expect(open(options()).ping()).rejects.toMatchObject(refusal(kind, setting));
  });

  test.each([
    ['nobody', [], 'lacks a right'],
    ['reader', ['CREATE', 'READ'], 'may not write'],
    ['writer', ['CREATE', 'WRITE'], 'may not read'],
  ])('%s, with the rights %j, is told what it lacks', async (username, rights, lack) => {
    const acl = rights.map((right) => ({
      resourceType: AclResourceTypes.TOPIC,
      resourceName: 'tidegate.',
      resourcePatternType: ResourcePatternTypes.PREFIXED,
      principal: `User:${username}`,
      host: '*',
      operation: AclOperationTypes[right],
      permissionType: AclPermissionTypes.ALLOW,
    }));
    if (acl.length > 0) await admin.createAcls({ acl });
    const log = open(signedIn(inside, { username }));
    const forbidden = refusal('forbidden', `TIDEGATE_KAFKA_USERNAME ${lack}`);
    await eventually(() => expect(log.createStream(shape(username))).rejects.toMatchObject(forbidden));
  });
});

test("neither a stranger's partition with no leader nor a dead first broker keeps a new connection from working", async () => {
  await admin.createTopics({ topics: [{ topic: 'strangers', replicaAssignment: [{ partition: 0, replicas: [0] }] }] });
  await kafka.brokers[0].process.stop();
  const noLeader = { message: expect.stringMatching(/no leader/) };
  const stranger = new kafkajs.Kafka({
    ...inside,
    brokers: kafka.addresses.slice(1),
    logLevel: 0,
    retry: { retries: 0 },
  });
  await eventually(async () => {
    const client = stranger.admin();
    await client.connect();
    await expect(client.listTopics().finally(() => client.disconnect())).rejects.toMatchObject(noLeader);
  });

  await eventually(() => kafka.log.createStream(shape('beside')));
  await eventually(() => Promise.all(range(3).map(() => open(secure).ping())));
  const log = open(secure);
  await log.sharedWriter('beside').append(0, record(5));
  expect(await sizesIn(log, 'beside', 1)).toEqual([5]);
});
