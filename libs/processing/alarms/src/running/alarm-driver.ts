import { Inject, Injectable, Module } from '@nestjs/common';
import { DEVICES_CHANNEL, HUB_EVENTS_CHANNEL } from '#devices/registry';
import { Database } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { LogEnds } from '#streams/groups';
import type { HeldTask, TaskDriver } from '#streams/leases';
import { ENDED_CHANNEL } from '../alarms/saving.js';
import { AlarmTask, type AlarmServices } from './alarm-task.js';

const RESTART_MS = 10_000;

@Injectable()
export class AlarmDriver implements TaskDriver {
  readonly #services: AlarmServices;
  readonly #tasks = new Set<HeldTask>();
  #outsideChanges = 0;

  constructor(database: Database, ends: LogEnds, @Inject(Settings) limits: Settings) {
    this.#services = { database, ends, limits, outsideChanges: () => this.#outsideChanges };
    const onNews = () => {
      this.#outsideChanges++;
      for (const task of this.#tasks) task.news.notify();
    };
    for (const channel of [DEVICES_CHANNEL, HUB_EVENTS_CHANNEL, ENDED_CHANNEL])
      database.listen(channel, { onNews, onListening: onNews });
  }

  async drive(held: HeldTask): Promise<void> {
    this.#tasks.add(held);
    await held.insist(() => this.#run(held), RESTART_MS).finally(() => this.#tasks.delete(held));
  }

  /** A run that fails shows as the group's problem, and the next begins at the last checkpoint. */
  async #run(held: HeldTask): Promise<void> {
    const ended = new AbortController();
    const task = new AlarmTask(held, await held.load(), this.#services, AbortSignal.any([held.signal, ended.signal]));
    await task.run().finally(() => ended.abort());
  }
}

@Module({ providers: [AlarmDriver, LogEnds], exports: [AlarmDriver] })
export class RunningAlarmsModule {}
