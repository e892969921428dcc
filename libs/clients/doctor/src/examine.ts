import { DataFolder, Hub, readRunningStack } from '#clients/local-stack';
import type { Settings } from '#platform/settings';
import { examineDevice } from './device.js';
import { orFault, type Finding } from './finding.js';
import { examineHealth, examineWork } from './hub.js';
import { examineDisk, examineProcesses, whyNotRunning } from './machine.js';
import { examineMqtt } from './mqtt.js';

/** It works from the machine upwards, so the first fault is the likeliest cause of the others. */
export async function examine(settings: Settings, device: string | undefined): Promise<Finding[]> {
  if (settings.url) return examineHub(Hub.find(settings), device);
  const folder = new DataFolder(settings.data);
  const running = readRunningStack(folder);
  if (!running) return [...examineDisk(folder), whyNotRunning(folder)];
  const [processes, hub] = await Promise.all([
    examineProcesses(folder, running),
    examineHub(Hub.local(running.access), device),
  ]);
  return [...examineDisk(folder), ...processes, ...hub];
}

async function examineHub(hub: Hub, device: string | undefined): Promise<Finding[]> {
  const health = await orFault('API', examineHealth(hub));
  // Every other route needs Postgres.
  if (health.some(({ level, subject }) => level === 'fault' && subject !== 'Kafka')) return health;
  const checks = await Promise.all([
    // A waiting job does not keep a device out.
    device === undefined ? orFault('services', examineWork(hub)) : [],
    orFault('MQTT', examineMqtt(hub)),
    device === undefined ? [] : orFault(device, examineDevice(hub, device)),
  ]);
  return [...health, ...checks.flat()];
}
