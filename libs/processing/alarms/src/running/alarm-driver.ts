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

  constructor(database: Database, ends: LogEnds, @Inject(Settings) limits: Settings) {
    const news = { registry: 0, endings: 0 };
    this.#services = { database, ends, limits, news };
    const count = (channel: string, kind: keyof typeof news) => {
      const onNews = () => {
        news[kind]++;
        for (const task of this.#tasks) task.news.notify();
      };
      database.listen(channel, { onNews, onListening: onNews });
    };
    count(DEVICES_CHANNEL, 'registry');
    count(HUB_EVENTS_CHANNEL, 'registry');
    count(ENDED_CHANNEL, 'endings');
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
