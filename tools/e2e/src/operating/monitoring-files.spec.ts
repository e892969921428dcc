import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { SERVICES } from '#clients/local-stack';
import { run } from '#testing';
import { scratchFolder } from '../scratch.js';
import { fromRoot, PANEL_QUERIES, RULES, textOf } from './monitoring-files.js';

async function promtool(...args) {
  const { code, stdout, stderr } = await run('promtool', args);
  expect(code, `promtool (which \`npm run setup\` installs) said: ${stdout}${stderr}`).toBe(0);
}

test("promtool takes Compose's configuration, which scrapes every service", async () => {
  await promtool('check', 'config', fromRoot('tools/prometheus/prometheus.yml'));
  const [{ dns_sd_configs: lookUps }] = parse(textOf('tools/prometheus/prometheus.yml')).scrape_configs;
  const port = parse(textOf('docker-compose.yml'))['x-settings'].TIDEGATE_HEALTH_PORT;
  expect(lookUps).toEqual([{ type: 'A', port, names: SERVICES }]);
});

test('each alert fires when it should, and is in the manual', async () => {
  await promtool('test', 'rules', fromRoot('tools/prometheus/alerts.test.yml'));
  for (const file of ['tools/prometheus/alerts.test.yml', 'docs/guide/operating.md'])
    expect(new Set(textOf(file).match(/Tidegate[A-Z]\w+/g)), file).toEqual(new Set(RULES.map(({ alert }) => alert)));
});

test("the dashboard's queries are PromQL", async () => {
  const rules = PANEL_QUERIES.map((expr, n) => ({ record: `q${n}`, expr: expr.replace('$__rate_interval', '1m') }));
  await promtool('check', 'rules', scratchFolder()('rules.yml', JSON.stringify({ groups: [{ name: 'g', rules }] })));
});

test("the hub's containers have bounded logs, and memory limits that fit a 4 GB machine", () => {
  const { services } = parse(textOf('docker-compose.yml'), { merge: true });
  const lasting = Object.values(services).filter(({ restart }) => restart);
  expect(lasting.filter(({ logging }) => !logging?.options['max-size'])).toEqual([]);
  const megabytesOf = (containers) =>
    containers.reduce((sum, { mem_limit = '' }) => sum + Number(/(\d+)m}?$/.exec(mem_limit)?.[1] ?? Infinity), 0);
  // The rest is for Linux and Docker.
  expect(megabytesOf(lasting.filter(({ profiles }) => !profiles))).toBeLessThanOrEqual(3584);
  expect(megabytesOf(lasting)).toBeLessThanOrEqual(4096);
});
