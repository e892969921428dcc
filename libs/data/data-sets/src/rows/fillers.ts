import { Injectable } from '@nestjs/common';
import { must } from '#core/base';
import type { LogRecord } from '#core/events';
import { NO_OUTCOME, type Outcome, type Task, type TaskHandler } from '#streams/leases';
import { DefinitionCatalog } from '../catalog.js';
import { specOf } from '../definition-groups.js';
import { Filler } from './filler.js';

/** This worker's open tasks. */
@Injectable()
export class Fillers implements TaskHandler {
  readonly #open = new Map<string, Filler>();

  constructor(private readonly catalog: DefinitionCatalog) {}

  async open({ id, group }: Task): Promise<Outcome> {
    const { definition, feed } = specOf(group);
    const stored = await this.catalog.get(definition);
    const source = stored.definition.feeds?.find(({ stream }) => stream === feed);
    this.#open.set(id, new Filler(stored, source, this.catalog));
    return NO_OUTCOME;
  }

  process({ id }: Task, records: readonly LogRecord[]): Promise<Outcome> {
    return must(this.#open.get(id), 'only an open task gets records').process(records);
  }

  /** The host has logged it, and the group shows it. */
  async warn(): Promise<void> {}

  async close({ id }: Task): Promise<void> {
    this.#open.delete(id);
  }
}
