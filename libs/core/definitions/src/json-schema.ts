import { isNeeded, type Definition, type Property, type ScalarType } from './definition.js';

type Schema = { readonly type: string | readonly string[] } & Readonly<Record<string, unknown>>;

const SCALARS: Record<ScalarType, Schema> = {
  String: { type: 'string' },
  Integer: { type: 'integer', minimum: -(2 ** 31), maximum: 2 ** 31 - 1 },
  Long: { type: 'integer', minimum: -(2 ** 63), maximum: 2 ** 63 },
  Decimal: { type: 'number' },
  Boolean: { type: 'boolean' },
  Date: { type: 'string', format: 'date' },
  DateTime: { type: 'string', format: 'date-time' },
};

const orNull = (schema: Schema): Schema => ({ ...schema, type: [schema.type, 'null'].flat() });

/** Gives the schema of an event's data. The hub also takes some looser spellings, such as numbers in quotes. */
export function jsonSchemaOf({ name, description, timeZone, epochUnit, properties }: Definition): object {
  const time: Schema = {
    type: epochUnit ? ['string', 'number'] : 'string',
    ...(timeZone ? { pattern: '^\\d{4}-\\d\\d-\\d\\d' } : { format: 'date-time' }),
  };

  const objectOf = (members: readonly Property[]): Schema => ({
    type: 'object',
    properties: Object.fromEntries(members.map((property) => [property.name, memberOf(property)])),
    required: members
      .filter((property) => isNeeded(property) && (property.defaultValue ?? null) === null)
      .map(({ name }) => name),
  });

  function memberOf(property: Property): Schema {
    const { dataType, array, description, defaultValue } = property;
    const item =
      dataType === 'IoTSchema'
        ? objectOf(property.properties ?? [])
        : dataType === 'DateTime'
          ? time
          : SCALARS[dataType];
    const schema = array ? { type: 'array', items: orNull(item) } : item;
    return { ...(isNeeded(property) ? schema : orNull(schema)), description, default: defaultValue ?? undefined };
  }

  return { $schema: 'http://json-schema.org/draft-07/schema#', title: name, description, ...objectOf(properties) };
}
