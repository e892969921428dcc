import { exactJson, must } from '#core/base';
import type { Property } from './definition.js';
import type { Members, Value } from './members.js';
import { scalarJson } from './scalars.js';

/** Writes checked objects of one list of properties as JSON. */
export class MembersJson {
  readonly #slots: readonly { label: string; firstLabel: string; property: Property; group: MembersJson | undefined }[];

  constructor(properties: readonly Property[]) {
    this.#slots = properties.map((property) => ({
      property,
      label: `,${JSON.stringify(property.name)}:`,
      firstLabel: `{${JSON.stringify(property.name)}:`,
      group: property.dataType === 'IoTSchema' ? new MembersJson(property.properties ?? []) : undefined,
    }));
  }

  whole({ values, extra }: Members): string {
    let json = '';
    for (let index = 0; index < values.length; index++) {
      if (values[index] === undefined) continue;
      const { label, firstLabel, property, group } = must(this.#slots[index], 'each value has a property');
      json += (json ? label : firstLabel) + valueJson(property, group, values[index]);
    }
    return json ? `${json}${extraJson(extra)}}` : `{${extraJson(extra).slice(1)}}`;
  }

  /** Gives only the members that no property describes, each in its place, or nothing if there are none. */
  extra({ values, extra }: Members): string | undefined {
    let json = '';
    for (let index = 0; index < values.length; index++) {
      const { label, group } = must(this.#slots[index], 'each value has a property');
      const value = values[index];
      if (!group || !value) continue;
      const found = Array.isArray(value)
        ? group.#extraOfEach(value as (Members | null)[])
        : group.extra(value as Members);
      if (found) json += label + found;
    }
    json += extraJson(extra);
    return json ? `{${json.slice(1)}}` : undefined;
  }

  #extraOfEach(elements: readonly (Members | null)[]): string | undefined {
    const parts = elements.map((members) => members && this.extra(members));
    return parts.some(Boolean) ? `[${parts.map((part) => part ?? '{}').join(',')}]` : undefined;
  }
}

function valueJson(property: Property, group: MembersJson | undefined, value: Value): string {
  if (value === null) return 'null';
  if (Array.isArray(value)) return `[${value.map((item: Value) => valueJson(property, group, item)).join(',')}]`;
  return property.dataType === 'IoTSchema'
    ? must(group, 'a group has members').whole(value as Members)
    : scalarJson(property.dataType, value as string);
}

const extraJson = (extra: Members['extra']) =>
  extra ? extra.map(([name, value]) => `,${JSON.stringify(name)}:${exactJson(value)}`).join('') : '';
