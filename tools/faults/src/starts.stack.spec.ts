import { mkdtempSync, rmSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { BACKING_USER, SERVICES, tokenKeyFor } from '#clients/local-stack';
import { Database } from '#platform/postgres';
import { readSettings } from '#platform/settings';
import { eventually } from '#testing';
import { Cluster } from './cluster/cluster.js';

const silent = { debug() {}, info() {}, warn() {}, error() {} };

/** True the first few times for each step. */
function firstTimes(times, stepOf) {
  const seen = new Map();
  return (request) => {
    const step = stepOf(request);
    return seen.set(step, (seen.get(step) ?? 0) + 1).get(step) <= times;
  };
}

/** A statement without its values, or else the kind of message. */
function postgresStep(request) {
  const [, statement] = /^(?:Q.{4}|P.{4}\0)([^\0]*)/s.exec(request.toString('latin1')) ?? [];
  return statement?.replace(/'[^']*'|"[^"]*"/g, '') ?? request[0];
}

const kafkaStep = (request) => request.readInt16BE(4);

test('every service gets through a start in which each step loses its connection', async () => {
  const folder = mkdtempSync(path.join(os.tmpdir(), 'tidegate-faults-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const cluster = await Cluster.prepare(folder, { brokers: 1, replicas: 1, isSecure: false });
  onTestFinished(() => cluster.stop());
  const { kafka, postgres } = cluster;
  kafka.start();
  await postgres.start();
  // The migrations are one transaction, which would begin again for each of their many statements.
  const options = { poolSize: 2, instanceId: 'test', log: silent };
  await (await Database.open({ ...options, url: postgres.urlAt(postgres.port) })).close();
  await eventually(() => kafka.log.ping(), 120);

  const replicas = SERVICES.map((service) => cluster.replicas(service)[0]);
  // With these, management-api also opens Kafka and Postgres to readers.
  const tokenKey = tokenKeyFor(readSettings({}), cluster.site.folder.path('secrets'));
  const databaseUrl = postgres.urlAt(replicas[0].options.link.port, BACKING_USER);
  Object.assign(replicas[0].options.settings, { tokenKey, databaseUrl, readerPassword: 'sixteen-characters' });
  void kafka.brokers[0].link.loseReplies(firstTimes(3, kafkaStep));
  for (const { options, process } of replicas) {
    void options.link.loseReplies(firstTimes(1, postgresStep));
    process.start();
  }
  const isSettled = () => cluster.crashes.length > 0 || replicas.every(({ isServing }) => isServing);
  await eventually(() => expect(isSettled()).toBe(true), 200);
  expect(cluster.crashes).toEqual([]);
  for (const { options } of replicas) expect(options.link.repliesLost).toBeGreaterThan(8);
  expect(kafka.brokers[0].link.repliesLost).toBeGreaterThan(12);
}, 400_000);
