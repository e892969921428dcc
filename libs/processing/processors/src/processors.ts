import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { Inject, Injectable } from '@nestjs/common';
import { PROCESSOR, type Loss, type NewProcessor, type ProcessorChange, type ProcessorView } from '#core/api';
import { nearestName, parseInput, TidegateError } from '#core/base';
import { Database, type Sql } from '#platform/postgres';
import type { ResourceStore, Stored, Transaction } from '#platform/resources';
import { required, Settings } from '#platform/settings';
import { Channels } from '#processing/channels';
import { ConsumerGroups, GroupViews, PROCESSOR_KIND, type GroupEntity } from '#streams/groups';
import { lossOf } from '#streams/streams';
import { BUILT_IN } from './built-in/index.js';
import { hashOfModule } from './module-hash.js';
import type { ProcessorSpec } from './spec.js';

/** With the members that no file can give. */
type Processor = Omit<NewProcessor, 'commandsFromHistory'> &
  Pick<ProcessorSpec, 'code'> & { readonly paused?: boolean };

/** The catalogue of processors. Each is a consumer group whose spec names a module. */
@Injectable()
export class Processors implements ResourceStore<typeof PROCESSOR> {
  readonly kind = PROCESSOR;

  constructor(
    private readonly groups: ConsumerGroups,
    @Inject(Settings) private readonly settings: Settings,
    private readonly channels: Channels,
    database: Database,
    views: GroupViews,
  ) {
    views.warnOf(PROCESSOR_KIND, ({ spec }) => warningsOf(database, spec as ProcessorSpec));
  }

  async read(sql: Sql): Promise<Stored<Processor>[]> {
    return (await this.groups.within(sql).findForFile({ kind: PROCESSOR_KIND })).map((group) => ({
      name: group.consumer,
      resource: { ...toView(group), code: (group.spec as ProcessorSpec).code },
    }));
  }

  async resolve(_: Sql, wanted: NewProcessor, before: Processor | undefined): Promise<NewProcessor & Processor> {
    const { name, module, consumerGroup = name } = wanted;
    await this.#checkModule(module);
    return { ...wanted, consumerGroup, paused: before?.paused, code: await this.#codeOf(module) };
  }

  async list(): Promise<ProcessorView[]> {
    return (await this.groups.find({ kind: PROCESSOR_KIND })).map(toView);
  }

  async get(name: string): Promise<ProcessorView> {
    return toView(await this.groups.of(PROCESSOR_KIND, name));
  }

  async create({ sql }: Transaction, processor: NewProcessor): Promise<void> {
    const { name, module, settings, stream, consumerGroup = name, start, commandsFromHistory } = processor;
    await this.check(sql, processor);
    await this.#checkAtSave(sql, processor);
    await this.groups.within(sql).create({
      name: consumerGroup,
      kind: PROCESSOR_KIND,
      consumer: name,
      stream,
      spec: { module, settings, code: await this.#codeOf(module) },
      start: start ?? BUILT_IN.get(module)?.start ?? 'earliest',
      commandsFromHistory,
    });
  }

  /** Any change, even an empty one, makes the workers load the module again. State and checkpoints stay. */
  async update({ sql }: Transaction, name: string, change: ProcessorChange): Promise<void> {
    const groups = this.groups.within(sql);
    const before = toView(await groups.of(PROCESSOR_KIND, name));
    const { module = before.module, settings = before.settings, paused = before.paused } = change;
    if (change.module !== undefined) await this.#checkModule(module);
    if (change.module ?? change.settings) {
      await checkSettings(sql, { module, settings });
      await this.#checkAtSave(sql, { module, settings });
    }
    const spec = { module, settings, code: await this.#codeOf(module) };
    await groups.change(before.consumerGroup, () => ({ spec, paused }));
  }

  async delete({ sql }: Transaction, name: string): Promise<void> {
    const groups = this.groups.within(sql);
    await groups.delete((await groups.of(PROCESSOR_KIND, name)).name);
  }

  async loss(sql: Sql, name: string, change?: ProcessorChange): Promise<Loss> {
    return change ? lossOf({}) : this.groups.within(sql).loss({ kind: PROCESSOR_KIND, consumer: name });
  }

  /** Refuses a module that is not there, and settings that cannot work. */
  async check(sql: Sql, spec: ProcessorSpec): Promise<void> {
    await this.#checkModule(spec.module);
    await checkSettings(sql, spec);
  }

  async modules(): Promise<string[]> {
    const files = await readdir(required(this.settings, 'processorsDir'));
    return [...BUILT_IN.keys(), ...files.filter((file) => /\.(ts|js|mjs)$/.test(file))];
  }

  async #checkAtSave(sql: Sql, { module, settings }: ProcessorSpec): Promise<void> {
    const builtIn = BUILT_IN.get(module);
    if (!builtIn?.checkAtSave) return;
    const channels = (await this.channels.names(sql)).map(({ name }) => name);
    await builtIn.checkAtSave(sql, builtIn.settings.parse(settings), channels);
  }

  async #codeOf(module: string): Promise<string | undefined> {
    return BUILT_IN.has(module) ? undefined : hashOfModule(path.join(required(this.settings, 'processorsDir'), module));
  }

  /** Only a name that the folder lists is accepted, so no path leads out of it. */
  async #checkModule(module: string): Promise<void> {
    if (BUILT_IN.has(module)) return;
    const folder = required(this.settings, 'processorsDir');
    const known = await this.modules();
    if (known.includes(module)) return;
    const nearest = known.find((file) => file.startsWith(`${module}.`)) ?? nearestName(module, known);
    throw new TidegateError(
      'processor.invalid',
      `The module "${module}" is neither built in nor a .ts, .js or .mjs file in ${folder}.`,
      nearest ? `Did you mean "${nearest}"?` : `Put the file there, or choose ${[...BUILT_IN.keys()].join(' or ')}.`,
      { member: 'module' },
    );
  }
}

async function checkSettings(sql: Sql, { module, settings }: ProcessorSpec): Promise<void> {
  const builtIn = BUILT_IN.get(module);
  if (!builtIn) return;
  const parsed = parseInput(builtIn.settings, settings, `settings for ${module}`);
  await builtIn.check?.(sql, parsed);
}

async function warningsOf(sql: Sql, { module, settings }: ProcessorSpec): Promise<string[]> {
  const builtIn = BUILT_IN.get(module);
  const parsed = builtIn?.settings.safeParse(settings).data;
  return (parsed && builtIn?.warnings?.(sql, parsed)) ?? [];
}

function toView({ consumer, name, stream, spec, paused }: GroupEntity): ProcessorView {
  const { module, settings } = spec as ProcessorSpec;
  return { name: consumer, module, settings, stream, consumerGroup: name, paused };
}
