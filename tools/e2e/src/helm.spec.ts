// The chart repeats names and ports of the code. These hold the two together without needing Helm.
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { SERVICES } from '#clients/local-stack';
import { PACKAGE_ROOT, readSettings, SettingsSchema, variableName, VERSION } from '#platform/settings';

const read = (file) => fs.readFileSync(path.join(PACKAGE_ROOT, 'tools/helm', file), 'utf8');

test('the chart runs every service of this release', () => {
  expect(Object.keys(parse(read('values.yaml')).services).sort()).toEqual([...SERVICES].sort());
  expect(parse(read('Chart.yaml')).appVersion).toBe(VERSION);
});

test('each variable that it sets is a setting', () => {
  const known = Object.keys(SettingsSchema.shape).map(variableName);
  expect(known).toEqual(expect.arrayContaining(read('templates/_environment.tpl').match(/TIDEGATE_\w+/g)));
});

test('its plain ports are those that the services listen on', () => {
  const { httpPort, gatewayPort, ingestionPort, datasetPort } = readSettings({});
  const ports = [...read('templates/_helpers.tpl').matchAll(/"plain" (\d+)/g)].map(([, port]) => Number(port));
  expect(ports).toEqual([httpPort, gatewayPort, ingestionPort, datasetPort]);
});
