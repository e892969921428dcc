import { getOrAdd, isJsonObject } from '#core/base';
import { NUMBER_TYPES, type Definition, type Property } from '../definition.js';
import { rewrap, unwrap } from '../envelope.js';
import { foldName } from '../members.js';
import { meansNoValue } from '../placeholders.js';
import { settling, type Convention } from './convention.js';
import { csvEvents } from './csv-events.js';
import { fromSerial, type DateOrder } from './date-spelling.js';
import type { EventFile, FileEvent, FileEvents, Reading } from './event-file.js';
import { dateConvention, numberConvention } from './file-conventions.js';
import { jsonEvents } from './json-events.js';
import type { DecimalMark } from './number-spelling.js';
import { recognised } from './recognised.js';

type Shape = Pick<Definition, 'properties' | 'epochUnit'>;

const YES = /^\s*(true|yes|on|[ty1]|wahr|ja|vrai)\s*$/i;
const NO = /^\s*(false|no|off|[fn0]|falsch|nein|faux)\s*$/i;

/** Gives a file's events, with numbers, times and truth values spelt as a definition's checker reads them. */
export async function* typedEvents(given: EventFile, shape: Shape, reading: Reading): FileEvents {
  const file = await recognised(given, reading);
  const csv = file.format === 'csv' ? await csvEvents(file, shape.properties, reading) : undefined;
  const read = csv?.read ?? (() => jsonEvents(file, reading));
  const speller = new Speller(shape, reading, csv?.delimiter);
  const search = (convention: Convention<string>) => speller.search(convention, read());
  for await (const events of read()) yield await settling(events, (event) => speller.respell(event), search);
}

class Speller {
  readonly #numbers: Convention<DecimalMark>;
  readonly #dates: Convention<DateOrder>;
  readonly #byName = new Map<readonly Property[], Map<string, Property>>();

  constructor(
    private readonly shape: Shape,
    reading: Reading,
    delimiter: string | undefined,
  ) {
    this.#numbers = numberConvention(reading, delimiter);
    this.#dates = dateConvention(reading);
  }

  respell(event: FileEvent): FileEvent {
    const { line, value, fault } = event;
    if (fault) return event;
    const data = this.#mapTexts(unwrap(value).data, this.shape.properties, (text, property) => {
      if (meansNoValue(text)) return null;
      if (property.dataType === 'Boolean') return YES.test(text) ? true : NO.test(text) ? false : text;
      const convention = this.#conventionOf(property);
      const isEpoch = property.dataType === 'DateTime' && this.shape.epochUnit;
      if (isEpoch && /^-?\d+(\.\d+)?$/.test(text)) return text;
      return convention?.read(text, line) ?? (convention === this.#dates ? fromSerial(text) : undefined) ?? text;
    });
    return { line, value: rewrap(value, data) };
  }

  async search(convention: Convention<string>, file: FileEvents): Promise<void> {
    const learn = (text: string, property: Property) =>
      this.#conventionOf(property) === convention && convention.learnFrom(text);
    for await (const events of file) {
      for (const { value } of events) this.#mapTexts(unwrap(value).data, this.shape.properties, learn);
      if (convention.isSettled) break;
    }
    convention.endSearch();
  }

  #conventionOf({ dataType }: Property): Convention<string> | undefined {
    return NUMBER_TYPES.includes(dataType) ? this.#numbers : dataType.startsWith('Date') ? this.#dates : undefined;
  }

  /** Replaces each text that stands for a value of another type. */
  #mapTexts(
    data: unknown,
    properties: readonly Property[],
    map: (text: string, property: Property) => unknown,
  ): unknown {
    if (!isJsonObject(data)) return data;
    const mapValue = (value: unknown, property: Property): unknown => {
      if (Array.isArray(value)) return value.map((item) => mapValue(item, property));
      if (property.dataType === 'IoTSchema') return this.#mapTexts(value, property.properties ?? [], map);
      return typeof value === 'string' && property.dataType !== 'String' ? map(value, property) : value;
    };
    return Object.fromEntries(
      Object.entries(data).map(([name, value]) => {
        const property = this.#propertyFor(name, properties);
        return [name, property ? mapValue(value, property) : value];
      }),
    );
  }

  #propertyFor(name: string, properties: readonly Property[]): Property | undefined {
    const byName = getOrAdd(this.#byName, properties, () => {
      const spelt = (spell: (name: string) => string) =>
        properties.map((property) => [spell(property.name), property] as const);
      return new Map([...spelt(foldName), ...spelt(String)]);
    });
    return byName.get(name) ?? byName.get(foldName(name));
  }
}
