// Names are OData identifiers, so none needs escaping.
import type { ScalarType } from '#core/definitions';
import type { EntitySet, Field } from './model.js';

const EDM_TYPES: Record<ScalarType | 'Double', string> = {
  String: 'Edm.String',
  Integer: 'Edm.Int32',
  Long: 'Edm.Int64',
  Decimal: 'Edm.Decimal',
  Double: 'Edm.Double',
  Boolean: 'Edm.Boolean',
  Date: 'Edm.Date',
  DateTime: 'Edm.DateTimeOffset',
};

/** Without them, clients take a time to have whole seconds and a decimal to have no fraction. */
const FACETS: Partial<Record<string, string>> = { Decimal: ' Scale="variable"', DateTime: ' Precision="6"' };

export const serviceDocument = (root: string, sets: readonly EntitySet[]): object => ({
  '@odata.context': `${root}/$metadata`,
  value: sets.map(({ name }) => ({ name, kind: 'EntitySet', url: encodeURIComponent(name) })),
});

/** Writes CSDL with no aliases or inheritance, which some clients cannot follow. */
export function metadataDocument(sets: readonly EntitySet[]): string {
  const complexTypes: string[] = [];

  // The names of the hub's own types begin with "_", as no set's does.
  function complexType(items: readonly Field[], isDouble?: boolean): string {
    const members = items.map((item) => property({ ...item, isDouble })).join('');
    const name = `_Item${complexTypes.length + 1}`;
    complexTypes.push(`<ComplexType Name="${name}">${members}</ComplexType>`);
    return `Tidegate.${name}`;
  }

  function property({
    name,
    dataType,
    array,
    items,
    isDouble,
    isNeverNull,
  }: Field & { isNeverNull?: boolean }): string {
    const declared = isDouble && dataType === 'Decimal' ? 'Double' : dataType;
    const type = declared === 'IoTSchema' ? complexType(items ?? [], isDouble) : EDM_TYPES[declared];
    return `<Property Name="${name}" Type="${array ? `Collection(${type})` : type}" Nullable="${!isNeverNull}"${FACETS[declared] ?? ''}/>`;
  }

  const entityTypes = sets.map(({ name, key, fields }) => {
    const references = key.map(({ name }) => `<PropertyRef Name="${name}"/>`).join('');
    return `<EntityType Name="${name}"><Key>${references}</Key>${fields.map(property).join('')}</EntityType>`;
  });
  return [
    '<?xml version="1.0" encoding="utf-8"?>',
    '<edmx:Edmx Version="4.0" xmlns:edmx="http://docs.oasis-open.org/odata/ns/edmx"><edmx:DataServices>',
    '<Schema Namespace="Tidegate" xmlns="http://docs.oasis-open.org/odata/ns/edm">',
    ...entityTypes,
    ...complexTypes,
    '<EntityContainer Name="_DataSets">',
    ...sets.map(({ name }) => `<EntitySet Name="${name}" EntityType="Tidegate.${name}"/>`),
    '</EntityContainer></Schema></edmx:DataServices></edmx:Edmx>',
  ].join('\n');
}
