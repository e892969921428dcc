import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readSettings, toEnvironment } from './environment.js';
import { SettingsSchema, variableName } from './settings.js';

test.each([
  [{ TIDEGATE_MQTT_PORT: 'abc' }, /TIDEGATE_MQTT_PORT: Expected a whole number from 1 to 65535/],
  [{ TIDEGATE_HOSTS: 'hub' }, /TIDEGATE_HOSTS is not a setting; did you mean TIDEGATE_HOST\?/],
  [{ TIDEGATE_HOST: 'mqtts://hub:8883' }, /TIDEGATE_HOST: Expected host names/],
  [{ TIDEGATE_PROCESSORS_DIR: 'package.json' }, /TIDEGATE_PROCESSORS_DIR: Expected a folder that exists/],
  [{ TIDEGATE_KAFKA_BROKERS: 'kafka' }, /TIDEGATE_KAFKA_BROKERS: Expected HOST:PORT/],
  [{ TIDEGATE_TLS_CERT_FILE: 'a.pem' }, /TIDEGATE_TLS_CERT_FILE needs TIDEGATE_TLS_KEY_FILE/],
  [{ TIDEGATE_LOG_LEVEL: 'loud', TIDEGATE_KAFKA_TLS: 'maybe' }, /TIDEGATE_KAFKA_TLS.*TIDEGATE_LOG_LEVEL/],
])('names the fault in %j', (environment, message) => expect(() => readSettings(environment)).toThrow(message));

test('a fault never repeats the value', () => {
  expect(() => readSettings({ TIDEGATE_DATABASE_URL: 'mysql://me:hunter2@db' })).toThrow(
    /^(?!.*hunter2)TIDEGATE_DATABASE_URL/,
  );
});

test('reads lists as people type them, treats empty as unset, and survives the trip to a child', () => {
  const settings = readSettings({
    TIDEGATE_HOST: ' Hub.Local, 192.0.2.7 fd00::1,',
    TIDEGATE_MQTT_PORT: '',
    PATH: '/bin',
  });
  expect(settings).toMatchObject({ host: ['hub.local', '192.0.2.7', 'fd00::1'], mqttPort: 1883 });
  expect(readSettings(toEnvironment(settings))).toEqual(settings);
});

test('docs/reference/settings.md lists every setting with its default, and no other', () => {
  const rows = readFileSync('docs/reference/settings.md', 'utf8').matchAll(/^\| `(TIDEGATE_\w+)` \| (?:`(.*?)`)?/gm);
  const defaults = toEnvironment(readSettings({}));
  const expected = Object.keys(SettingsSchema.shape).map((name) => [
    variableName(name),
    defaults[variableName(name)] ?? '',
  ]);
  expect(Object.fromEntries([...rows].map(([, name, value = '']) => [name, value]))).toEqual(
    Object.fromEntries(expected),
  );
});
