import { readdir } from 'node:fs/promises';
import { Inject, Injectable } from '@nestjs/common';
import type { NewProcessor, ProcessorChange, ProcessorView } from '#core/api';
import { nearestName, parseInput, TidegateError } from '#core/base';
import { Database } from '#platform/postgres';
import { required, Settings } from '#platform/settings';
import { ConsumerGroups, PROCESSOR_KIND, type GroupEntity } from '#streams/groups';
import { BUILT_IN } from './built-in/index.js';
import type { ProcessorSpec } from './spec.js';

/** The catalogue of processors. Each is a consumer group whose spec names a module. */
@Injectable()
export class Processors {
  constructor(
    private readonly database: Database,
    private readonly groups: ConsumerGroups,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async create({
    name,
    module,
    settings,
    consumerGroup = name,
    start,
    ...group
  }: NewProcessor): Promise<ProcessorView> {
    await this.#checkModule(module);
    await this.#checkSettings({ module, settings });
    await this.groups.create({
      ...group,
      name: consumerGroup,
      kind: PROCESSOR_KIND,
      consumer: name,
      spec: { module, settings },
      start: start ?? BUILT_IN.get(module)?.start ?? 'earliest',
    });
    return this.get(name);
  }

  async list(): Promise<ProcessorView[]> {
    return (await this.groups.find({ kind: PROCESSOR_KIND })).map(toView);
  }

  async get(name: string): Promise<ProcessorView> {
    const [group] = await this.groups.find({ kind: PROCESSOR_KIND, consumer: name });
    if (group) return toView(group);
    throw new TidegateError('processor.not_found', `There is no processor "${name}".`);
  }

  /** Any change, even an empty one, makes the workers load the module again. State and checkpoints stay. */
  async change(name: string, { paused, ...spec }: ProcessorChange): Promise<ProcessorView> {
    const { consumerGroup, ...before } = await this.get(name);
    if (spec.module !== undefined) await this.#checkModule(spec.module);
    if (spec.module ?? spec.settings) await this.#checkSettings({ ...before, ...spec });
    await this.groups.change(consumerGroup, (group) => ({
      spec: { ...(group.spec as ProcessorSpec), ...spec },
      paused: paused ?? group.paused,
    }));
    return this.get(name);
  }

  async delete(name: string): Promise<void> {
    await this.groups.delete((await this.get(name)).consumerGroup);
  }

  async modules(): Promise<string[]> {
    const files = await readdir(required(this.settings, 'processorsDir'));
    return [...BUILT_IN.keys(), ...files.filter((file) => /\.(ts|js|mjs)$/.test(file))];
  }

  async #checkSettings({ module, settings }: ProcessorSpec): Promise<void> {
    const builtIn = BUILT_IN.get(module);
    if (!builtIn) return;
    const parsed = parseInput(builtIn.settings, settings, `settings for ${module}`);
    await builtIn.check?.(this.database, parsed);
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
    );
  }
}

function toView({ consumer, name, stream, spec, paused }: GroupEntity): ProcessorView {
  return { name: consumer, ...(spec as ProcessorSpec), stream, consumerGroup: name, paused };
}
