import { Inject, Injectable, Module } from '@nestjs/common';
import { DEVICES_CHANNEL, HUB_EVENTS_CHANNEL } from '#devices/registry';
import { Database } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { LogEnds } from '#streams/groups';
import type { HeldTask, TaskDriver } from '#streams/leases';
import { AlarmTask, type AlarmServices } from './alarm-task.js';

@Injectable()
export class AlarmDriver implements TaskDriver {
  readonly #services: AlarmServices;
  readonly #tasks = new Set<HeldTask>();
  #registryChanges = 0;

  constructor(database: Database, ends: LogEnds, @Inject(Settings) limits: Settings) {
    this.#services = { database, ends, limits, registryChanges: () => this.#registryChanges };
    const onNews = () => {
      this.#registryChanges++;
      for (const task of this.#tasks) task.news.notify();
    };
    for (const channel of [DEVICES_CHANNEL, HUB_EVENTS_CHANNEL])
      database.listen(channel, { onNews, onListening: onNews });
  }

  async drive(held: HeldTask): Promise<void> {
    const task = await held.insist(async () => new AlarmTask(held, await held.load(), this.#services));
    await held.report(null);
    this.#tasks.add(held);
    await task.run().finally(() => this.#tasks.delete(held));
  }
}

@Module({ providers: [AlarmDriver, LogEnds], exports: [AlarmDriver] })
export class RunningAlarmsModule {}
