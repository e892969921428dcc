import { SERVICES } from '#clients/local-stack';
import { errorText, must, pause } from '#core/base';
import type { Cluster } from '../cluster/cluster.js';
import type { SoakEvidence } from '../evidence.js';
import type { Load } from '../load/load.js';
import { growthOf, type Holdings } from './growth.js';
import { visitsOf } from './visits.js';

export interface SoakOptions {
  readonly ms: number;
  readonly samples: number;
  readonly onSample?: (holdings: Readonly<Record<string, Holdings>>) => void;
}

/** Lets the load run with no fault, among visitors, and weighs each process as it goes. */
export async function soak(cluster: Cluster, load: Load, options: SoakOptions): Promise<SoakEvidence> {
  await cluster.whole();
  const ended = new AbortController();
  const visits: Record<string, number> = {};
  const failures: string[] = [];
  const visiting = Object.entries(visitsOf(cluster, load)).map(async ([name, visit]) => {
    for (visits[name] = 0; !ended.signal.aborted; await pause(visit.everyMs, ended.signal))
      await visit.make(visits[name]++).catch((error) => failures.push(`${name}: ${errorText(error)}`));
  });

  const replicas = SERVICES.flatMap((service) =>
    cluster.replicas(service).map((replica, index) => ({ name: `${service}-${index}`, replica })),
  );
  const samples: Record<string, Holdings>[] = [];
  const startMs = performance.now();
  try {
    while (samples.length < options.samples) {
      await pause(Math.max(0, startMs + (options.ms * (samples.length + 1)) / options.samples - performance.now()));
      // The audit reports it. A process that has started anew has nothing to show.
      if (cluster.crashes.length > 0) break;
      const sample: Record<string, Holdings> = {};
      for (const { name, replica } of replicas) sample[name] = await replica.weigh();
      samples.push(sample);
      options.onSample?.(sample);
    }
  } finally {
    ended.abort();
    await Promise.all(visiting);
  }
  const growth = replicas.flatMap(({ name }) =>
    growthOf(samples.map((sample) => must(sample[name], 'each sample has every process'))).map((growth) => ({
      process: name,
      ...growth,
    })),
  );
  return { growth, visits, failures };
}
