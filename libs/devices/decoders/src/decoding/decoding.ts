import { filterOfPattern, topicsOfDecoder, type DecoderTerms } from '#core/api';
import { TidegateError, type JsonObject } from '#core/base';
import { covers, isHubTopic, isTopic } from '#core/device-model';
import { stateIn } from '#core/events';
import { readSparkplug } from '../sparkplug/session.js';
import { valueAt, withRules } from './field-rules.js';
import { readUplink } from './lorawan.js';
import { fill, namesIn, Pattern } from './pattern.js';
import { bareFields, csvRows, looksLikeJson, objectsIn, textOf } from './plain.js';
import { asDeviceId, DecodeError, type Decoded, type Incoming, type Memory, type Reading } from './reading.js';
import { UplinkScript } from './uplink-script.js';

const NOTHING: Decoded = { readings: [] };
/** Outside LoRaWAN a message has no port, and codecs mostly expect this one. */
const USUAL_PORT = 1;
/** A message's events are held together, so that it is taken whole or not at all. */
const MAX_READINGS = 10_000;

const invalid = (member: keyof DecoderTerms, message: string) =>
  new TidegateError('decoder.invalid', message, undefined, { member });

/** One decoder's way from a message to readings. It knows nothing of the registry. */
export class Decoding {
  /** Refuses terms that do not fit together. */
  static async of(terms: DecoderTerms, maxJsonDepth: number): Promise<Decoding> {
    assertFitting(terms);
    const script = await (terms.script === undefined ? undefined : UplinkScript.load(terms.script))?.catch(
      (error: Error) => {
        throw error instanceof DecodeError ? invalid('script', error.message) : error;
      },
    );
    return new Decoding(terms, script, maxJsonDepth);
  }

  readonly pattern: Pattern;
  readonly #commandTopic: string | undefined;
  readonly #commandFilter: string | undefined;
  readonly #device: string | undefined;
  /** These name the device or the field, and so are no fields themselves. */
  readonly #usedLevels: string[];

  private constructor(
    readonly terms: DecoderTerms,
    private readonly script: UplinkScript | undefined,
    private readonly maxJsonDepth: number,
  ) {
    const { topic, commandTopic } = topicsOfDecoder(terms);
    this.pattern = new Pattern(topic);
    this.#commandTopic = commandTopic;
    this.#commandFilter = commandTopic && `${filterOfPattern(commandTopic.replace(/[^/]*\{[^/]*/g, '{any}'))}/#`;
    const hasDevice = [...namesIn(topic), ...(terms.columns ?? [])].includes('device');
    this.#device = terms.device ?? (hasDevice ? '{device}' : undefined);
    this.#usedLevels = ['device', ...namesIn(terms.field ?? '')];
  }

  /** A message that is none of its business gives no readings, and no fault. */
  decode(message: Incoming, memory: Memory): Decoded {
    const { topic, payload } = message;
    const levels = this.pattern.match(topic);
    const isCommand = this.#commandFilter !== undefined && covers(this.#commandFilter, topic);
    // An empty message only deletes a retained one.
    if (!levels || isCommand || payload.length === 0) return NOTHING;
    try {
      const decoded =
        this.terms.format === 'sparkplug' ? readSparkplug(message, memory) : { readings: this.#read(message, levels) };
      if (decoded.readings.length > MAX_READINGS)
        throw new DecodeError(
          `It has ${decoded.readings.length} readings, and the limit is ${MAX_READINGS} a message.`,
        );
      return { ...decoded, readings: decoded.readings.map((reading) => this.#finish(reading, levels)) };
    } catch (error) {
      if (error instanceof DecodeError) return { readings: [], fault: error.message };
      throw error;
    }
  }

  #read({ payload, arrivalMs }: Incoming, levels: Record<string, string>): Reading[] {
    const { format, columns, field } = this.terms;
    const isOnline = stateIn(payload);
    if (isOnline !== undefined) return [{ isOnline }];
    if (format === 'things-stack' || format === 'chirpstack')
      return objectsIn(payload, this.maxJsonDepth).map((uplink) => readUplink(format, uplink, arrivalMs, this.script));
    if (this.script) return [{ fields: this.script.decode(payload, USUAL_PORT, arrivalMs) }];
    const text = textOf(payload);
    if (columns) return csvRows(text, columns, namesIn(this.#device ?? '')).map((fields) => ({ fields }));
    if (looksLikeJson(text)) return objectsIn(payload, this.maxJsonDepth).map((fields) => ({ fields }));
    return [{ fields: bareFields(text, field && fill(field, (name) => levels[name])) }];
  }

  #finish(reading: Reading, levels: Record<string, string>): Reading {
    const valueOf = (name: string) => (Object.hasOwn(levels, name) ? levels[name] : valueAt(reading.fields, name));
    // A state whose topic names no device is that of the sender.
    const isNamed = reading.fields ?? namesIn(this.#device ?? '').every((name) => name in levels);
    const name = this.#device !== undefined && isNamed ? fill(this.#device, valueOf) : reading.device;
    const device = name === undefined ? undefined : asDeviceId(name);
    const topic =
      name &&
      this.#commandTopic &&
      fill(this.#commandTopic, (each) => valueOf(each) ?? (each === 'device' ? name : '+'));
    const route = reading.route ?? (topic && isTopic(topic) && !isHubTopic(topic) ? { topic } : undefined);
    const own = Object.entries(levels).filter(([each]) => !this.#usedLevels.includes(each));
    const fields: JsonObject | undefined = reading.fields && {
      ...withRules(reading.fields, this.terms.fields),
      ...Object.fromEntries(own),
    };
    return { ...reading, device, fields, route };
  }
}

function assertFitting(terms: DecoderTerms): void {
  const { format, field = '', columns, script } = terms;
  const { topic, commandTopic } = topicsOfDecoder(terms);
  if (topic === '') throw invalid('topic', 'It needs a topic, such as plant/{site}/{device}/{measure}.');
  const levels = namesIn(topic);
  const twice = levels.find((name, index) => levels.indexOf(name) < index);
  if (twice) throw invalid('topic', `Two levels are named "${twice}".`);
  const unknown = namesIn(field).find((name) => !levels.includes(name));
  if (unknown) throw invalid('field', `The topic has no level "${unknown}".`);
  const unused: (keyof DecoderTerms)[] =
    format === 'sparkplug'
      ? ['columns', 'field', 'script', 'device', 'commandTopic']
      : format !== 'plain' || script !== undefined
        ? ['columns', 'field']
        : columns
          ? ['field']
          : [];
  const idle = unused.find((member) => terms[member] !== undefined);
  if (idle)
    throw invalid(
      idle,
      `"${idle}" has no use with ${format !== 'plain' ? `the format ${format}` : script ? 'a script' : 'columns'}.`,
    );
  if (format === 'sparkplug' && (!topic.startsWith('spBv1.0/') || levels.includes('device')))
    throw invalid('topic', 'Expected spBv1.0/# or spBv1.0/GROUP/#.');
  if (commandTopic !== undefined && (!isTopic(commandTopic) || isHubTopic(commandTopic)))
    throw invalid('commandTopic', 'Expected a topic with no wildcard, such as plant/{site}/{device}/set.');
  if (commandTopic && covers(`${filterOfPattern(commandTopic)}/#`, filterOfPattern(topic)))
    throw invalid('commandTopic', 'It takes in all the topics of the readings. Add a level such as /set.');
}
