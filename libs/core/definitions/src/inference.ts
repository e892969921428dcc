import { getOrAdd, isJsonObject, plainText, TidegateError, type JsonObject } from '#core/base';
import { PropertyName, type Property } from './definition.js';
import { unwrap } from './envelope.js';
import { MemberProfile } from './member-profile.js';
import { foldName } from './members.js';

interface Remark {
  readonly path: string;
  readonly remark: string;
}

interface Doubts {
  readonly remarks: Remark[];
  readonly zoneless: string[];
}

export interface Inference {
  readonly properties: Property[];
  readonly timeProperty?: string;
  readonly timeZone?: string;
  /** These say what the samples left open. */
  readonly notes: string[];
  /** These are the properties whose times state no zone, and that are therefore strings. */
  readonly zoneless: string[];
}

/** Proposes properties that take every sample, and the events likely to follow. Nothing is mandatory or indexed. */
export class Inferrer {
  readonly #root = new MemberProfile('');
  readonly #remarks: Remark[] = [];
  #memberCount = 0;

  constructor(
    private readonly maxProperties: number,
    private readonly timeZone?: string,
  ) {}

  add(sample: unknown, line?: number): void {
    const { data } = unwrap(sample);
    if (!isJsonObject(data)) throw invalid('A sample is a JSON object, or an envelope whose Data is one.');
    this.#see(this.#root, data, line);
  }

  /** This is for a reader that has had to choose a member's type itself. The remark follows the member's name. */
  note(name: string, remark: string): void {
    this.#remarks.push({ path: name, remark });
  }

  /** There are no notes on the `overruled` paths, whose types the caller sets itself. */
  finish(overruled: readonly string[] = []): Inference {
    const open: Doubts = { remarks: [...this.#remarks], zoneless: [] };
    const properties = this.#propertiesOf(this.#root, '', open);
    if (properties.length === 0) throw invalid('The samples hold no value to take a type from.');
    const times = properties.filter(({ dataType, array }) => dataType === 'DateTime' && !array);
    return {
      properties,
      timeProperty: times.length === 1 ? times[0]?.name : undefined,
      timeZone: this.timeZone,
      notes: open.remarks.filter(({ path }) => !overruled.includes(path)).map(noteOf),
      zoneless: open.zoneless,
    };
  }

  #see(profile: MemberProfile, value: unknown, line: number | undefined): void {
    if (value === null || value === undefined) return;
    profile.add(value, line);
    if (Array.isArray(value))
      for (const item of value) this.#see((profile.items ??= new MemberProfile('')), item, line);
    if (!isJsonObject(value)) return;
    for (const [name, member] of Object.entries(value)) this.#see(this.#memberOf(profile, name, value), member, line);
  }

  /** Names that differ in case are one property, unless one object has both. */
  #memberOf({ members }: MemberProfile, name: string, object: JsonObject): MemberProfile {
    const known =
      members.get(name) ??
      [...members.values()].find(
        (other) => foldName(other.name) === foldName(name) && !Object.hasOwn(object, other.name),
      );
    if (known) return known;
    if (++this.#memberCount > this.maxProperties) {
      throw new TidegateError(
        'definition.too_large',
        `The samples have more than the limit of ${this.maxProperties} properties.`,
      );
    }
    return getOrAdd(members, name, () => new MemberProfile(name));
  }

  #propertiesOf({ members }: MemberProfile, parent: string, open: Doubts): Property[] {
    return [...members.values()].flatMap((member) => {
      const { name } = member;
      const path = parent + name;
      const note = (remark: string) => open.remarks.push({ path, remark });
      const leftOut = (why: string) => (note(`${why}, so it is left out. It is kept in _Extra.`), []);
      if (!PropertyName.safeParse(name).success) return leftOut('cannot be the name of a property');

      const own = member.verdict(path);
      const array = own?.kind === 'Array';
      const item = array ? member.items : member;
      const verdict = array ? item?.verdict(path) : own;
      if (!item || !verdict) return leftOut('has no value in the samples');
      const { kind } = verdict;
      if (kind === 'Array') return leftOut('is an array of arrays');
      for (const remark of new Set([own?.remark, verdict.remark])) if (remark) note(remark);
      if (kind === 'LocalTime' && !this.timeZone) {
        open.zoneless.push(path);
        note('is a time with no zone, so it is a String. Give a time zone to make it a DateTime.');
      }
      const properties = kind === 'IoTSchema' ? this.#propertiesOf(item, `${path}.`, open) : undefined;
      if (properties?.length === 0) return leftOut('has no typed members in the samples');
      const dataType = kind !== 'LocalTime' ? kind : this.timeZone ? 'DateTime' : 'String';
      return [{ name, dataType, ...(array && { array }), ...(properties && { properties }) }];
    });
  }
}

const noteOf = ({ path, remark }: Remark) => `"${plainText(path, 200)}" ${remark}`;

const invalid = (message: string) => new TidegateError('sample.invalid', message);
