import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { generateKey } from '#credentials';
import type { Settings } from '#settings';
import { readOrCreate } from './private-file.js';

export interface Secrets {
  readonly format: 1;
  readonly ownerKey: string;
  readonly databasePassword: string;
  readonly kafkaPassword: string;
  readonly kafkaClusterId: string;
}

/** The user under which the services sign in to the hub's own Kafka and Postgres. */
export const BACKING_USER = 'tidegate';

/** The first call makes them. */
export function loadSecrets(folder: string): Secrets {
  const password = () => randomBytes(24).toString('hex');
  const generate = (): Secrets => ({
    format: 1,
    ownerKey: generateKey(),
    databasePassword: password(),
    kafkaPassword: password(),
    // Kafka's tools would take a leading "-" for an option.
    kafkaClusterId: randomBytes(16).toString('base64url').replace(/^-/, 'A'),
  });
  return JSON.parse(
    readOrCreate(path.join(folder, 'secrets.json'), () => JSON.stringify(generate(), null, 2)),
  ) as Secrets;
}

/** How services reach Postgres and Kafka: the user's own where the settings name them, else the hub's. */
export function backingSettings(settings: Settings, secrets: Secrets, own: { postgres: string; kafka: string }) {
  return {
    databaseUrl:
      settings.databaseUrl ?? `postgres://${BACKING_USER}:${secrets.databasePassword}@${own.postgres}/postgres`,
    ...(!settings.kafkaBrokers && {
      kafkaBrokers: [own.kafka],
      kafkaUsername: BACKING_USER,
      kafkaPassword: secrets.kafkaPassword,
    }),
  } satisfies Partial<Settings>;
}
