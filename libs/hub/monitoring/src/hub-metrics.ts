import { Injectable, type OnModuleInit } from '@nestjs/common';
import type { Disk, GroupView } from '#core/api';
import { sharedWhileRunning } from '#core/base';
import { Database } from '#platform/postgres';
import { Health, Metrics, type Sample } from '#platform/service';
import { GroupViews } from '#streams/groups';
import { Streams } from '#streams/streams';
import { DiskWatch } from './disk-watch.js';

/** Null leaves the group out. */
type GroupFigure = readonly [name: string, help: string, of: (group: GroupView) => number | null];

const GROUP_FIGURES: readonly GroupFigure[] = [
  ['tidegate_group_lag_events', 'Events in the log past the checkpoints.', ({ lag }) => lag],
  ['tidegate_group_paused', 'Whether it is paused.', ({ paused }) => Number(paused)],
  [
    'tidegate_group_unowned_partitions',
    'Partitions that no worker holds.',
    ({ partitions }) => partitions.filter(({ owner }) => !owner).length,
  ],
  [
    'tidegate_group_waiting_partitions',
    'Partitions that a problem holds up.',
    ({ partitions }) => partitions.filter(({ problem }) => problem).length,
  ],
  ['tidegate_group_dead_letters', 'Dead letters that are kept.', ({ deadLetters }) => deadLetters],
  [
    'tidegate_group_expired_dead_letters_total',
    'Dead letters that retention deleted.',
    ({ expiredDeadLetters }) => expiredDeadLetters,
  ],
  [
    'tidegate_group_expired_webhook_rows_total',
    'Rows that became dead letters because no webhook took them in time.',
    ({ expiredWebhookRows }) => expiredWebhookRows,
  ],
  [
    'tidegate_group_last_gap_timestamp_seconds',
    'When it last found that events were gone before it had read them, or 0.',
    ({ gaps: [latest] }) => (latest ? Date.parse(latest.foundAt) / 1000 : 0),
  ],
];

/** These are the figures of the whole hub. They come from Kafka and Postgres, so every replica gives the same. */
@Injectable()
export class HubMetrics implements OnModuleInit {
  constructor(
    private readonly metrics: Metrics,
    private readonly database: Database,
    private readonly health: Health,
    private readonly streams: Streams,
    private readonly views: GroupViews,
    private readonly disk: DiskWatch,
  ) {}

  onModuleInit(): void {
    this.#describeGroups();
    this.#describeQueues();
    this.#describeDisk();
  }

  #describeGroups(): void {
    // Without Kafka there is no lag, but the rest still tells what is wrong.
    const groups = sharedWhileRunning(async () => this.views.list(await this.streams.ends(await this.health.check())));
    for (const [name, help, of] of GROUP_FIGURES) {
      this.metrics[name.endsWith('_total') ? 'counter' : 'gauge'](name, help, ['group', 'kind'], async () =>
        (await groups()).flatMap((group): Sample[] => {
          const value = of(group);
          return value === null ? [] : [[{ group: group.name, kind: group.kind }, value]];
        }),
      );
    }
  }

  #describeQueues(): void {
    const { metrics } = this;
    const gauge = (name: string, help: string, expression: string) =>
      metrics.gauge(name, help, [], async () => [
        [{}, await this.database.value<number>(`SELECT (${expression})::float8`)],
      ]);
    gauge(
      'tidegate_commands_pending',
      'Commands that are queued or sent.',
      'SELECT count(*) FROM commands WHERE settled_at IS NULL',
    );
    gauge('tidegate_database_bytes', "The size of the hub's database.", 'pg_database_size(current_database())');
    metrics.gauge('tidegate_outbox_wait_seconds', 'How long its oldest batch has waited.', ['outbox'], async () => {
      const waits = await this.database.rows<{ kind: string; seconds: number }>(
        'SELECT kind, extract(epoch FROM now() - min(kept_since))::float8 AS seconds FROM outbox GROUP BY 1',
      );
      const byKind = {
        stream: 0,
        webhook: 0,
        channel: 0,
        ...Object.fromEntries(waits.map(({ kind, seconds }) => [kind, seconds])),
      };
      return Object.entries(byKind).map(([kind, seconds]): Sample => [{ outbox: `${kind}s` }, Math.max(0, seconds)]);
    });
  }

  #describeDisk(): void {
    const gauge = (name: string, help: string, figure: keyof Disk) =>
      this.metrics.gauge(name, help, [], async () => {
        const disk = await this.disk.read();
        return disk ? [[{}, Number(disk[figure])]] : [];
      });
    gauge('tidegate_disk_used_bytes', "Used space on the disk of the hub's data.", 'usedBytes');
    gauge('tidegate_disk_free_bytes', "Free space on the disk of the hub's data.", 'freeBytes');
    gauge('tidegate_disk_filling', 'Whether that disk has reached TIDEGATE_DISK_WARNING_PERCENT.', 'isFilling');
  }
}
