// What the API can tell, wherever the hub runs.
import type { Consumer, HealthReport, Overview } from '#core/api';
import { plural } from '#core/base';
import type { HubClient } from '../hub-client.js';
import { ask, PATIENCE_MS } from './ask.js';
import { fault, ok, warning, type Finding } from './finding.js';

const LAG_WORTH_TELLING = 100_000;
const CLOCK_TOLERANCE_MS = 60_000;

const WITHOUT: Readonly<Record<string, string>> = {
  'device-gateway': 'no device can connect',
  'ingestion-api': 'no event can be posted',
  processor: 'processors and routes wait',
  aggregator: 'jobs wait',
  'dataset-store': 'data sets are neither filled nor read',
  'service-gateway': "Azure's service SDKs cannot connect",
};

export async function examineHealth(hub: HubClient): Promise<Finding[]> {
  const response = await hub.request('GET', '/health', { expecting: 503, signal: AbortSignal.timeout(PATIENCE_MS) });
  const { kafka, postgres } = (await response.json()) as HealthReport;
  const aheadMs = Date.parse(response.headers.get('date') ?? '') - Date.now();
  const remedy = (setting: string) =>
    `See its log and its disk, or if it is your own, check ${setting} and the network.`;
  return [
    ok('API', `${hub.url} answers.`),
    postgres
      ? ok('Postgres', 'It answers.')
      : fault(
          'Postgres',
          'It does not answer, so no device can sign in and nothing is processed.',
          remedy('TIDEGATE_DATABASE_URL'),
        ),
    kafka
      ? ok('Kafka', 'It answers.')
      : fault('Kafka', 'It does not answer, so no event is acknowledged.', remedy('TIDEGATE_KAFKA_BROKERS')),
    ...(Math.abs(aheadMs) > CLOCK_TOLERANCE_MS
      ? [
          warning(
            'clock',
            `The hub's is ${Math.round(Math.abs(aheadMs) / 1000)} s ${aheadMs > 0 ? 'ahead of' : 'behind'} this machine's.`,
            'Tokens expire by it. Run NTP on both.',
          ),
        ]
      : []),
  ];
}

export const examineWork = async (hub: HubClient): Promise<Finding[]> => judgeWork(await ask(hub, '/api/overview'));

export function judgeWork({ services, consumers }: Pick<Overview, 'services' | 'consumers'>): Finding[] {
  const absent = Object.entries(WITHOUT)
    .filter(([name]) => services[name] === 0)
    .map(([name, cost]) =>
      fault(
        name,
        `No replica is connected to Postgres, so ${cost}.`,
        'Start one, or see in its log why it cannot start.',
      ),
    );
  const troubles = consumers.flatMap(judgeConsumer);
  return [
    ...(absent.length > 0 ? absent : [ok('services', 'Each has a replica.')]),
    ...(troubles.length > 0 ? troubles : [ok('consumers', `None of ${consumers.length} is waiting or far behind.`)]),
  ];
}

function judgeConsumer(consumer: Consumer): Finding[] {
  const { kind, name, consumerGroup, paused, problem, workers, lag, deadLetters, undeliverableCommands } = consumer;
  const subject = `${kind} ${name}`;
  const see = `See \`tidegate group show ${consumerGroup}\`.`;
  const behind = `${plural(lag ?? 0, 'event')} behind`;
  const findings: Finding[] = [];
  if (paused)
    findings.push(
      warning(subject, `It is paused, and ${behind}.`, 'Resume it before retention removes what it has not read.'),
    );
  else if (problem) findings.push(fault(subject, `It is waiting. ${problem}`, see));
  else if (lag && workers === 0)
    findings.push(warning(subject, `No worker holds it, and it is ${behind}.`, `A handover takes up to 11 s. ${see}`));
  else if (lag && lag >= LAG_WORTH_TELLING)
    findings.push(warning(subject, `It is ${behind}.`, `If that grows, add workers. ${see}`));
  const { count, latestReason } = undeliverableCommands;
  if (count > 0)
    findings.push(warning(subject, `It has sent ${plural(count, 'undeliverable command')}. ${latestReason}`, see));
  if (deadLetters > 0)
    findings.push(
      warning(
        subject,
        `It has ${plural(deadLetters, 'dead letter')}.`,
        `See \`tidegate dead-letter list --group ${consumerGroup}\`.`,
      ),
    );
  return findings;
}
