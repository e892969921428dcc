import type { HubAddress } from '#core/api';
import { eventHubsConnectionString, formatConnectionString, OWNER_POLICY } from '#core/credentials';
import type { DataFolder } from './data-folder.js';
import { isListening } from './ports.js';
import { endProcess, isRunning } from './process-identity.js';
import { OWNER_KEY_FILE, readOwnerKey } from './provisioning/owner-key.js';
import { STOP_PATIENCE_MS, type ProcessRecord } from './supervised.js';

/** A client on this machine needs these. */
export interface HubAccess extends HubAddress {
  readonly apiUrl: string;
  readonly caFile: string | null;
  readonly ownerConnectionString: string;
  /** It is the owner's, and reads `telemetry`. */
  readonly eventHubsConnectionString: string;
  readonly databaseUrl: string;
  /** Through it, SQL clients see the data sets and nothing else. */
  readonly readerDatabaseUrl: string | null;
}

/** `tidegate up` keeps this in `run/stack.json`. */
export interface RunRecord {
  readonly pid: number;
  readonly started: boolean;
  readonly access: HubAccess;
  readonly processes: readonly ProcessRecord[];
}

export const RUN_RECORD = 'stack.json';

export const PROMETHEUS_TARGETS = 'prometheus-targets.json';

/** Health ports change with each start, so Prometheus follows this file through `file_sd_configs`. */
export function prometheusTargets(processes: readonly ProcessRecord[]): string {
  const targets = processes.flatMap(({ healthPort }) => (healthPort ? [`127.0.0.1:${healthPort}`] : []));
  return JSON.stringify([{ targets }]);
}

export interface StackStatus extends HubAccess {
  readonly ready: boolean;
  readonly services: readonly { readonly name: string; readonly pid: number; readonly ready: boolean }[];
}

export const ownerKeyFileIn = (folder: DataFolder): string => folder.path('secrets', OWNER_KEY_FILE);

export const ownerAccess = (address: HubAddress, key: string) => ({
  ownerConnectionString: formatConnectionString({
    HostName: address.host,
    SharedAccessKeyName: OWNER_POLICY,
    SharedAccessKey: key,
  }),
  eventHubsConnectionString: eventHubsConnectionString(address, OWNER_POLICY, key),
});

/** The owner's key may have been replaced since `access` was made. */
export function withPresentKey(access: HubAccess, folder: DataFolder): HubAccess {
  const key = readOwnerKey(ownerKeyFileIn(folder));
  return key ? { ...access, ...ownerAccess(access, key) } : access;
}

export function readRunningStack(folder: DataFolder): RunRecord | undefined {
  const record = folder.readRunFile<RunRecord>(RUN_RECORD);
  return record && record.pid === folder.holder?.pid
    ? { ...record, access: withPresentKey(record.access, folder) }
    : undefined;
}

type Health = { readonly ready: boolean } & Partial<Record<string, boolean>>;

export async function stackStatus({ started, access, processes }: RunRecord): Promise<StackStatus> {
  const healths = await Promise.all(processes.map(healthOf));
  // A frozen Kafka or Postgres still has its port open, and only the services can tell.
  const services = processes.map(({ name, pid }, index) => ({
    name,
    pid,
    ready: healths[index]?.ready === true && healths.every((health) => health[name] !== false),
  }));
  return { ready: started && services.every(({ ready }) => ready), ...access, services };
}

export async function healthOf(record: ProcessRecord): Promise<Health> {
  const notReady = { ready: false };
  if (!isRunning(record)) return notReady;
  if (record.port) return { ready: await isListening(record.port) };
  if (!record.healthPort) return notReady;
  const answer = fetch(`http://127.0.0.1:${record.healthPort}/health`, { signal: AbortSignal.timeout(4000) });
  return answer.then((response) => response.json() as Promise<Health>).catch(() => notReady);
}

/** Ends what a killed `tidegate up` left running. */
export async function endOrphans(folder: DataFolder): Promise<void> {
  const orphans = folder.readRunFile<RunRecord>(RUN_RECORD)?.processes ?? [];
  await Promise.all(orphans.map((record) => endProcess(record, record.stopSignal, STOP_PATIENCE_MS / 3)));
}

/** It returns false if the stack was not running. */
export async function stopStack(folder: DataFolder): Promise<boolean> {
  const { holder } = folder;
  if (holder) await endProcess(holder, 'SIGTERM', 3 * STOP_PATIENCE_MS);
  await endOrphans(folder);
  return holder !== undefined;
}
