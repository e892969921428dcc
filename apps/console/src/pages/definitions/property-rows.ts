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
  /** They come back if it is an IoTSchema again, since one arrow key changes its type. */
  readonly formerMembers?: readonly PropertyRow[];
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
    const { id, depth, defaultText, isNameless, formerMembers, ...property } = rowAt(rows, index);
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

/** Adds the properties that the rows lack, each at the end of its group. As in events, names match in any letter case. */
export function withProperties(
  rows: readonly PropertyRow[],
  properties: readonly Property[],
  depth = 0,
): PropertyRow[] {
  const names = rows.flatMap((row) => (row.depth === depth ? row.name : []));
  const rowNameOf = ({ name }: Property) =>
    names.find((own) => own === name) ??
    names.find((own) => own.toLowerCase() === name.toLowerCase() && !properties.some((other) => other.name === own));
  const kept = rows.flatMap((row, index) => {
    if (row.depth !== depth) return [];
    const added = row.dataType === 'IoTSchema' && properties.find((each) => rowNameOf(each) === row.name)?.properties;
    return [row, ...withProperties(rows.slice(index + 1, endOf(rows, index)), added || [], depth + 1)];
  });
  return [
    ...kept,
    ...rowsOf(
      properties.filter((each) => rowNameOf(each) === undefined),
      depth,
    ),
  ];
}

const parentOf = (rows: readonly PropertyRow[], index: number) =>
  rows.findLastIndex((row, other) => other < index && row.depth < rowAt(rows, index).depth);

/** Gives the member that holds a row, as the hub names it in a refusal. */
export function memberOf(rows: readonly PropertyRow[], index: number): string {
  const parent = parentOf(rows, index);
  const place = rows.slice(parent + 1, index).filter(({ depth }) => depth === rowAt(rows, index).depth).length;
  return `${parent < 0 ? '' : `${memberOf(rows, parent)}.`}properties.${place}`;
}

/** Tells whether it is an array, or lies within one. */
export const isRepeated = (rows: readonly PropertyRow[], index: number): boolean =>
  index >= 0 && (Boolean(rowAt(rows, index).array) || isRepeated(rows, parentOf(rows, index)));

/** Says of each optional group with a mandatory member that an event may lack both. */
export const optionalGroupNotes = (rows: readonly PropertyRow[]): string[] =>
  rows.flatMap(({ mandatory }, index) => {
    const members = rows.slice(index + 1, endOf(rows, index));
    const needed = members.findIndex((member) => member.mandatory);
    if (mandatory || needed < 0 || members.some(({ indexed }) => indexed)) return [];
    const group = pathOf(rows, index);
    return `${pathOf(rows, index + 1 + needed)} is mandatory only in events that have ${group}. To refuse the others, tick Mandatory on ${group} too.`;
  });

export function pathOf(rows: readonly PropertyRow[], index: number): string {
  const { name } = rowAt(rows, index);
  const parent = parentOf(rows, index);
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
