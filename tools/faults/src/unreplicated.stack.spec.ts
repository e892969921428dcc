import { mkdtempSync, rmSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { policyHeaders, postedProperties, TELEMETRY } from '#core/events';
import { EventLog, kafkaOptions } from '#platform/kafka';
import { readSettings } from '#platform/settings';
import { LogEnds } from '#streams/groups';
import { eventually } from '#testing';
import { Kafka } from './cluster/kafka.js';
import { prepareSite } from './cluster/site.js';

const SILENT = { debug() {}, info() {}, warn() {}, error() {} };
const clock = { row: async () => ({ now: new Date() }) };

test('a job does not take an event that is stamped, and not yet replicated, for silence', async () => {
  const folder = mkdtempSync(path.join(os.tmpdir(), 'tidegate-faults-'));
  const kafka = await Kafka.prepare(await prepareSite(folder, false), 3);
  onTestFinished(() => kafka.stop().then(() => rmSync(folder, { recursive: true })));
  kafka.start();
  await eventually(() => kafka.assertWhole(), 120);
  await eventually(() => kafka.log.createStream({ name: TELEMETRY, partitions: 1, retentionDays: 1 }));
  await eventually(() => kafka.assertWhole().then(() => expect(kafka.leader(0)).toBeDefined()));

  const leader = kafka.leader(0);
  const settings = { ...readSettings({}), ...kafka.settings, kafkaBrokers: [`127.0.0.1:${leader.link.port}`] };
  const log = new EventLog(kafkaOptions(settings), SILENT);
  onTestFinished(() => log.close());
  const event = {
    key: null,
    headers: policyHeaders('test', postedProperties('application/json')),
    body: Buffer.from('{}'),
  };
  const append = () => log.sharedWriter(TELEMETRY).append(0, event);
  await eventually(append);
  const [end] = await log.offsetsAt(TELEMETRY, 'latest');

  // With both followers frozen there is no quorum either, so they stay in the set that the leader waits for.
  for (const follower of kafka.brokers.filter((broker) => broker !== leader)) {
    follower.process.freeze();
    follower.link.cut();
  }
  append().catch(() => {});
  const ends = new LogEnds(clock, log);
  await eventually(async () => expect((await ends.confirm(TELEMETRY)).ends).toEqual([end + 1]), 30);
  expect(await eventually(() => log.offsetsAt(TELEMETRY, 'latest'))).toEqual([end]);
}, 300_000);
