import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { sharedWhileRunning } from '#core/base';
import { VERSION, type Settings } from '#platform/settings';
import type { Health } from './health.js';
import { listen } from './listen.js';
import type { Metrics } from './metrics.js';

/** Answers `/metrics` for Prometheus, and any other path with the service's readiness. */
export async function serveHealth(health: Health, metrics: Metrics, settings: Settings): Promise<void> {
  describeService(health, metrics);
  const scrape = sharedWhileRunning(() => metrics.text());
  const answerTo = async (url: string) => {
    if (/^\/metrics(\?|$)/.test(url)) return { status: 200, type: metrics.contentType, body: await scrape() };
    const report = await health.check();
    return { status: report.ready ? 200 : 503, type: 'application/json', body: JSON.stringify(report) };
  };
  const server = createServer(({ url = '' }, response) => {
    answerTo(url).then(
      ({ status, type, body }) => response.writeHead(status, { 'content-type': type }).end(body),
      () => response.writeHead(500).end(),
    );
  });
  // Replicas under `tidegate up` share their other ports, but each answers for its own health.
  const host = settings.healthAddress ?? settings.plainAddress;
  await listen(server, settings, 'healthPort', { host, exclusive: true });
  process.send?.({ healthPort: (server.address() as AddressInfo).port });
}

function describeService(health: Health, metrics: Metrics): void {
  metrics.includeProcess();
  metrics.gauge('tidegate_build_info', 'Always 1.', ['version'], () => [[{ version: VERSION }, 1]]);
  metrics.gauge('tidegate_ready', 'Whether this replica is ready.', [], async () => [
    [{}, Number((await health.check()).ready)],
  ]);
  metrics.gauge('tidegate_dependency_up', 'Whether this replica can use it.', ['dependency'], async () => {
    const report = await health.check();
    return (['kafka', 'postgres'] as const).map((dependency) => [{ dependency }, Number(report[dependency])]);
  });
}
