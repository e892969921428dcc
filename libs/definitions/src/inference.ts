import { TidegateError } from '#foundation';
import { ExactNumber, isJsonObject, type JsonObject } from '#json';
import { isoParts } from '#time-zones';
import { PropertyName, type DataType, type Property } from './definition.js';
import { unwrap } from './envelope.js';
import { foldName } from './members.js';

export interface Inference {
  readonly properties: Property[];
  readonly timeProperty?: string;
  readonly timeZone?: string;
  /** What the samples left open. */
  readonly notes: string[];
  /** The properties whose times state no zone, and that are therefore strings. */
  readonly zoneless: string[];
}

type Kind = Exclude<DataType, 'Integer' | 'Long'> | 'LocalTime' | 'Array';
const TEXT_KINDS: readonly Kind[] = ['String', 'Date', 'DateTime', 'LocalTime'];

/** All that the samples show of one member. */
class Sighting {
  readonly kinds = new Set<Kind>();
  readonly members = new Map<string, Sighting>();
  items: Sighting | undefined;

  constructor(readonly name: string) {}
}

function kindOf(value: unknown): Kind {
  if (typeof value === 'boolean') return 'Boolean';
  // A reading of 21 may be followed by 21.5.
  if (typeof value === 'number' || value instanceof ExactNumber) return 'Decimal';
  if (typeof value !== 'string') return Array.isArray(value) ? 'Array' : 'IoTSchema';
  const parts = isoParts(value);
  return !parts || parts.mayBeCode
    ? 'String'
    : !parts.time
      ? 'Date'
      : parts.offsetMs !== undefined
        ? 'DateTime'
        : 'LocalTime';
}

/** Proposes properties that take every sample, and the events likely to follow. Nothing is mandatory or indexed. */
export class Inferrer {
  readonly #root = new Sighting('');
  #sighted = 0;

  constructor(
    private readonly maxProperties: number,
    private readonly timeZone?: string,
  ) {}

  add(sample: unknown): void {
    const { data } = unwrap(sample);
    if (!isJsonObject(data)) throw invalid('A sample is a JSON object, or an envelope whose Data is one.');
    this.#see(this.#root, data);
  }

  finish(): Inference {
    const open: Pick<Inference, 'notes' | 'zoneless'> = { notes: [], zoneless: [] };
    const properties = this.#propertiesOf(this.#root, '', open);
    if (properties.length === 0) throw invalid('The samples hold no value to take a type from.');
    const times = properties.filter(({ dataType, array }) => dataType === 'DateTime' && !array);
    return {
      properties,
      timeProperty: times.length === 1 ? times[0]!.name : undefined,
      timeZone: this.timeZone,
      ...open,
    };
  }

  #see(sighting: Sighting, value: unknown): void {
    if (value === null || value === undefined) return;
    const kind = kindOf(value);
    sighting.kinds.add(kind);
    if (kind === 'Array') for (const item of value as unknown[]) this.#see((sighting.items ??= new Sighting('')), item);
    if (kind !== 'IoTSchema') return;
    for (const [name, member] of Object.entries(value as JsonObject)) {
      this.#see(this.#memberOf(sighting, name, value as JsonObject), member);
    }
  }

  /** Names that differ in case are one property, unless one object has both. */
  #memberOf({ members }: Sighting, name: string, object: JsonObject): Sighting {
    const known =
      members.get(name) ??
      [...members.values()].find(
        (other) => foldName(other.name) === foldName(name) && !Object.hasOwn(object, other.name),
      );
    if (known) return known;
    if (++this.#sighted > this.maxProperties) {
      throw new TidegateError(
        'definition.too_large',
        `The samples have more than the limit of ${this.maxProperties} properties.`,
      );
    }
    return members.set(name, new Sighting(name)).get(name)!;
  }

  #propertiesOf({ members }: Sighting, parent: string, open: Pick<Inference, 'notes' | 'zoneless'>): Property[] {
    return [...members.values()].flatMap((member) => {
      const { name } = member;
      const path = parent + name;
      const leftOut = (why: string) => (
        open.notes.push(`"${path}" ${why}, so it is left out. It is kept in _Extra.`),
        []
      );
      if (!PropertyName.safeParse(name).success) return leftOut('cannot be the name of a property');

      const array = commonKind(member, path) === 'Array';
      const item = array ? member.items : member;
      const kind = item && commonKind(item, path);
      if (!kind) return leftOut('has no value in the samples');
      if (kind === 'Array') return leftOut('is an array of arrays');
      if (kind === 'LocalTime' && !this.timeZone) {
        open.zoneless.push(path);
        open.notes.push(`"${path}" is a time with no zone, so it is a String. Give timeZone to make it a DateTime.`);
      }
      const properties = kind === 'IoTSchema' ? this.#propertiesOf(item, `${path}.`, open) : undefined;
      if (properties?.length === 0) return leftOut('has no typed members in the samples');
      const dataType = kind !== 'LocalTime' ? kind : this.timeZone ? 'DateTime' : 'String';
      return [{ name, dataType, ...(array && { array }), ...(properties && { properties }) }];
    });
  }
}

function commonKind({ kinds }: Sighting, path: string): Kind | undefined {
  if (kinds.size <= 1) return [...kinds][0];
  if ([...kinds].every((kind) => TEXT_KINDS.includes(kind))) return kinds.has('String') ? 'String' : 'LocalTime';
  const [first, second] = [...new Set([...kinds].map((kind) => (TEXT_KINDS.includes(kind) ? 'String' : kind)))];
  throw invalid(`"${path}" is ${first} in one place and ${second} in another.`, 'Make the samples agree.');
}

const invalid = (message: string, remedy?: string) => new TidegateError('sample.invalid', message, remedy);
