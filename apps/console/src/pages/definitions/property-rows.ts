// A tree of properties is edited as flat rows.
import { must } from '#core/base';
import type { Property } from '#core/definitions';
import { typedJson } from '../../api/json';
import { textOf } from '../../ui/format';

export interface PropertyRow extends Omit<Property, 'properties' | 'defaultValue'> {
  readonly id: number;
  readonly depth: number;
  /** It is as typed. An empty text is a default too. */
  readonly defaultText?: string;
  /** Its events have the empty name. A new row's is only not typed yet. */
  readonly isNameless?: boolean;
}

let lastId = 0;

export const newRow = (depth: number): PropertyRow => ({ id: ++lastId, depth, name: '', dataType: 'String' });

export const rowsOf = (properties: readonly Property[], depth = 0): PropertyRow[] =>
  properties.flatMap(({ properties: members = [], defaultValue, ...property }) => [
    {
      ...newRow(depth),
      ...property,
      isNameless: property.name === '',
      ...(defaultValue !== undefined && { defaultText: textOf(defaultValue) }),
    },
    ...rowsOf(members, depth + 1),
  ]);

const rowAt = (rows: readonly PropertyRow[], index: number) => must(rows[index], 'the index is that of a row');

/** Finds the index after a row's last member. */
export function endOf(rows: readonly PropertyRow[], index: number): number {
  const next = rows.findIndex(({ depth }, other) => other > index && depth <= rowAt(rows, index).depth);
  return next < 0 ? rows.length : next;
}

export function propertiesOf(rows: readonly PropertyRow[]): Property[] {
  const properties: Property[] = [];
  for (let index = 0; index < rows.length; index = endOf(rows, index)) {
    const { id, depth, defaultText, isNameless, ...property } = rowAt(rows, index);
    const isText = !property.array && ['String', 'Date', 'DateTime'].includes(property.dataType);
    properties.push({
      ...property,
      ...(defaultText !== undefined && {
        defaultValue: isText ? defaultText : typedJson(defaultText, `The default of ${property.name}`),
      }),
      ...(property.dataType === 'IoTSchema' && { properties: propertiesOf(rows.slice(index + 1, endOf(rows, index))) }),
    });
  }
  return properties;
}

export function pathOf(rows: readonly PropertyRow[], index: number): string {
  const { name, depth } = rowAt(rows, index);
  const parent = rows.findLastIndex((row, other) => other < index && row.depth < depth);
  return parent < 0 ? name : `${pathOf(rows, parent)}.${name}`;
}

/** Makes an event that the properties accept. */
export function sampleOf(properties: readonly Property[], now: Date): Record<string, unknown> {
  const valueOf = ({ dataType, properties: members = [] }: Property): unknown => {
    const scalars = {
      String: 'text',
      Integer: 1,
      Long: 1,
      Decimal: 21.5,
      Boolean: true,
      Date: now.toISOString().slice(0, 10),
      DateTime: now.toISOString(),
    };
    return dataType === 'IoTSchema' ? sampleOf(members, now) : scalars[dataType];
  };
  return Object.fromEntries(
    properties.map((property) => [
      property.name,
      property.defaultValue ?? (property.array ? [valueOf(property)] : valueOf(property)),
    ]),
  );
}
