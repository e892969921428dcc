import path from 'node:path';
import { formatConnectionString, kafkaTokenKeys, OWNER_POLICY, primaryHost } from '#core/credentials';
import { toEnvironment, writePrivateFile, type Settings } from '#platform/settings';
import { publishCertificate, type CertificateFolders } from './certificates.js';
import { GRAFANA_DASHBOARDS, grafanaDataSources } from './grafana.js';
import { KAFKA_LOGGING } from './kafka-logging.js';
import { kafkaProperties } from './kafka-properties.js';
import { OWNER_KEY_FILE, ownerKeyFor } from './owner-key.js';
import { backingSettings, loadPassword, loadSecrets, readerPasswordFor, readerUrl, tokenKeyFor } from './secrets.js';

export const composeFolders = (root: string): CertificateFolders => ({
  secrets: path.join(root, 'secrets'),
  tls: path.join(root, 'tls'),
});

/**
 * Fills one folder under `root` for each container, with what that one may know.
 * docker-compose.yml mounts each as a volume, and must agree with the names and ports here.
 */
export async function provisionCompose(given: Settings, root: string): Promise<void> {
  const folders = composeFolders(root);
  const secrets = loadSecrets(folders.secrets);
  const settings = await publishCertificate(given, folders);
  const write = (file: string, text: string) => writePrivateFile(path.join(root, file), text);
  const writeSettings = (folder: string, own: Partial<Settings>) =>
    write(
      `${folder}/settings.env`,
      Object.entries(toEnvironment(own))
        .map(([name, value]) => `${name}=${value}\n`)
        .join(''),
    );

  const broker = {
    bindAddress: '0.0.0.0',
    host: 'kafka',
    port: 9092,
    controllerPort: 9094,
    logFolder: '/var/lib/kafka/data',
    readers: {
      host: primaryHost(settings.host),
      port: settings.kafkaPort,
      certificateFile: '/tidegate/tls/server.pem',
      keysUrl: 'file:///mnt/shared/config/token-keys.json',
    },
  };
  const tokenKey = tokenKeyFor(settings, folders.secrets);
  write('kafka/token-keys.json', tokenKey ? kafkaTokenKeys(tokenKey) : '{"keys":[]}');
  write('kafka/server.properties', kafkaProperties(broker, secrets));
  write('kafka/log4j2.yaml', KAFKA_LOGGING);
  write('postgres/password', secrets.databasePassword);

  const backing = backingSettings(settings, secrets, {
    postgres: 'postgres:5432',
    kafka: `${broker.host}:${broker.port}`,
  });
  const ownerKey = ownerKeyFor(settings, secrets, path.join(root, 'cli', OWNER_KEY_FILE));
  const cli = {
    url: `http://management-api:${settings.httpPort}`,
    mqttUrl: `mqtts://device-gateway:${settings.mqttsPort}`,
    connectionString: formatConnectionString({
      HostName: primaryHost(settings.host),
      SharedAccessKeyName: OWNER_POLICY,
      SharedAccessKey: ownerKey,
    }),
  };
  const { host } = settings;
  writeSettings('workers', { ...backing, host });
  const readerPassword = readerPasswordFor(settings, folders.secrets);
  // Docker keeps all volumes on one disk, so this one stands for Kafka's and Postgres's.
  const diskDir = '/run/tidegate';
  const owner = { ownerKey, ownerKeyFile: `/tidegate/cli/${OWNER_KEY_FILE}` };
  writeSettings('management-api', { ...backing, ...cli, ...owner, host, readerPassword, tokenKey, diskDir });
  writeSettings('cli', { ...cli, ownerKeyFile: `/run/tidegate/${OWNER_KEY_FILE}` });

  write('grafana/admin-password', loadPassword(folders.secrets, 'grafana'));
  write('grafana/dashboards/tidegate.yaml', GRAFANA_DASHBOARDS);
  write(
    'grafana/datasources/tidegate.yaml',
    grafanaDataSources(readerPassword ? readerUrl(backing.databaseUrl, readerPassword) : undefined),
  );
}
