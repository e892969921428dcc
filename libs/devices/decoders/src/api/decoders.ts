import { Inject, Injectable } from '@nestjs/common';
import {
  DECODER,
  filterOfPattern,
  groupOfDecoder,
  topicsOfDecoder,
  type DecoderChange,
  type DecoderTerms,
  type DecoderView,
  type Loss,
  type NewDecoder,
} from '#core/api';
import { TidegateError } from '#core/base';
import { overlaps } from '#core/device-model';
import { MQTT_MESSAGES } from '#core/events';
import { DECODERS_CHANNEL } from '#devices/broker';
import type { Sql } from '#platform/postgres';
import type { ResourceStore, Stored, Transaction } from '#platform/resources';
import { Settings } from '#platform/settings';
import { ConsumerGroups, DECODER_KIND, GroupViews, type GroupEntity } from '#streams/groups';
import { lossOf } from '#streams/streams';
import { Decoding } from '../decoding/decoding.js';

const MAX_DECODERS = 100;

type Spec = Omit<NewDecoder, 'start'>;

const filterOf = (terms: DecoderTerms) => filterOfPattern(topicsOfDecoder(terms).topic);

/** The catalogue of decoders. Each is a consumer group of `mqtt-messages`, with its terms as the spec. */
@Injectable()
export class Decoders implements ResourceStore<typeof DECODER> {
  readonly kind = DECODER;

  constructor(
    private readonly groups: ConsumerGroups,
    private readonly views: GroupViews,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async read(sql: Sql): Promise<Stored<Spec>[]> {
    const groups = await this.groups.within(sql).find({ kind: DECODER_KIND });
    return groups.map(({ consumer, spec }) => ({ name: consumer, resource: spec as Spec }));
  }

  async create({ sql }: Transaction, { start, ...spec }: NewDecoder): Promise<void> {
    const others = await this.#check(sql, spec);
    const overlapping = others.filter(({ resource }) => overlaps(filterOf(resource), filterOf(spec)));
    await this.groups.within(sql).create({
      name: groupOfDecoder(spec.name),
      kind: DECODER_KIND,
      consumer: spec.name,
      stream: MQTT_MESSAGES,
      spec,
      start,
      relieves: overlapping.map(({ name }) => groupOfDecoder(name)),
      commandsFromHistory: false,
    });
    await sql.notify(DECODERS_CHANNEL);
  }

  async list(): Promise<DecoderView[]> {
    const views = [];
    for (const group of await this.groups.find({ kind: DECODER_KIND })) views.push(await this.#view(group));
    return views;
  }

  async get(name: string): Promise<DecoderView> {
    return this.#view(await this.groups.of(DECODER_KIND, name));
  }

  /** It goes on where it was. */
  async update(
    { sql }: Transaction,
    name: string,
    { name: named = name, start, ...terms }: DecoderChange,
  ): Promise<void> {
    if (named !== name)
      throw new TidegateError('decoder.invalid', `The body has the name "${named}", and the path "${name}".`);
    const groups = this.groups.within(sql);
    const group = await groups.of(DECODER_KIND, name);
    await this.#check(sql, { name, ...terms });
    await groups.change(group.name, () => ({ spec: { name, ...terms } }));
    await sql.notify(DECODERS_CHANNEL);
  }

  async delete({ sql }: Transaction, name: string): Promise<void> {
    const groups = this.groups.within(sql);
    await groups.delete((await groups.of(DECODER_KIND, name)).name);
    await sql.notify(DECODERS_CHANNEL);
  }

  async loss(sql: Sql, name: string, change?: DecoderChange): Promise<Loss> {
    return change ? lossOf({}) : this.groups.within(sql).loss({ kind: DECODER_KIND, consumer: name });
  }

  /** Returns the other decoders. */
  async #check(sql: Sql, spec: Spec): Promise<Stored<Spec>[]> {
    await Decoding.of(spec, this.settings.maxJsonDepth);
    const others = (await this.read(sql)).filter(({ name }) => name !== spec.name);
    if (others.length >= MAX_DECODERS)
      throw new TidegateError('decoder.conflict', `A hub has at most ${MAX_DECODERS} decoders.`);
    const same = others.find(({ resource }) => filterOf(resource) === filterOf(spec));
    if (same) {
      const message = `The decoder "${same.name}" reads just those topics, and a message is decoded once.`;
      throw new TidegateError('decoder.conflict', message, 'Change that one, or make a level of this one fixed.', {
        member: 'topic',
      });
    }
    return others;
  }

  async #view({ name: consumerGroup, spec }: GroupEntity): Promise<DecoderView> {
    const { lag, problem, deadLetters, latestDeadLetterReason } = await this.views.get(consumerGroup);
    const terms = spec as Spec;
    return {
      ...terms,
      pattern: topicsOfDecoder(terms).topic,
      consumerGroup,
      lag,
      problem,
      deadLetters,
      latestDeadLetterReason,
    };
  }
}
