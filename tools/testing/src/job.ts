import assert from 'node:assert/strict';
import type { JobView } from '#core/api';
import { eventually } from './helpers.js';
import type { HubApi } from './hub-api.js';

/** A job on a running hub, with the streams that were made for it. */
export class TestJob {
  readonly route: string;

  constructor(
    private readonly hub: HubApi,
    readonly name: string,
    readonly feed: string,
    readonly output: string,
  ) {
    this.route = `/api/jobs/${name}`;
  }

  /** Returns once the job has saved what it made of them. */
  async send(events: unknown, query = ''): Promise<void> {
    await this.hub.post(`/api/streams/${this.feed}/events?${query}`, events);
    await this.hub.caughtUp(this.name);
  }

  async status(): Promise<JobView['status']> {
    return (await this.hub.get<JobView>(this.route)).status;
  }

  change(changes: object) {
    return this.hub.request('PATCH', this.route, changes);
  }

  /** Once there are at least so many. */
  rows(count: number): Promise<unknown[]> {
    return eventually(async () => {
      const rows = await this.hub.bodies(this.output);
      assert.ok(rows.length >= count, `${this.name} has written only ${JSON.stringify(rows)}`);
      return rows;
    });
  }
}
