import { itemAt } from '#core/base';
import type { Aggregate, Transformation } from './apply.js';
import { Scope, type Parameters } from './expression-sql.js';
import { castSql, fieldNamed, invalidQuery, type Relation, type RowField } from './model.js';
import { condition, familyOf, type Typed } from './operators.js';

const MAX_FIELDS = 1000;

export function transform(relation: Relation, step: Transformation, parameters: Parameters): Relation {
  const scope = new Scope(relation.fields, parameters);
  switch (step.kind) {
    case 'filter':
      return {
        ...relation,
        from: `(SELECT * FROM ${relation.from} WHERE ${condition(scope.compile(step.test), '$filter')}) filtered`,
      };
    case 'compute': {
      const added = step.values.map(({ value, alias }) => asField(scope.compile(value), alias));
      // Without the offset, Postgres would copy a computed value's SQL into each use of it.
      return derive(relation, [...relation.fields, ...added], relation.key, 'OFFSET 0');
    }
    case 'groupby': {
      const key = step.names.map((name) => fieldNamed(name, relation.fields));
      const aggregates = step.aggregates.map((aggregate) => asField(aggregateSql(aggregate, scope), aggregate.alias));
      const grouping = `GROUP BY ${key.map((_, index) => index + 1).join(', ') || '()'}`;
      return derive({ ...relation, exactSql: undefined }, [...key, ...aggregates], key, grouping);
    }
  }
}

export function asField({ sql, type }: Typed, name: string): RowField {
  if (type === 'Null' || type === 'Duration')
    throw invalidQuery(
      `${name} must be a string, number, time or truth value, not ${type}.`,
      type === 'Duration' ? 'totalseconds(…) gives it as a number.' : undefined,
    );
  // As text of one length, it sorts as it would as a time.
  if (type === 'TimeOfDay')
    return { name, dataType: 'String', array: false, sql: castSql(`to_char(${sql}, 'HH24:MI:SS.US')`, 'String') };
  return { name, dataType: type, array: false, sql: familyOf(type) === 'Number' ? `trim_scale(${sql})` : sql };
}

function aggregateSql(aggregate: Aggregate, scope: Scope): Typed {
  if (aggregate.method === 'count') return { sql: 'count(*)::numeric', type: 'Long' };
  const { method } = aggregate;
  const { sql, type } = scope.compile(aggregate.operand);
  if (method === 'countdistinct') return { sql: `count(DISTINCT ${sql})::numeric`, type: 'Long' };
  const isExtreme = method === 'min' || method === 'max';
  if (isExtreme ? type === 'Boolean' : familyOf(type) !== 'Number')
    throw invalidQuery(`${method} cannot be used on ${type}.`);
  return { sql: `${method === 'average' ? 'avg' : method}(${sql})`, type: isExtreme ? type : 'Decimal' };
}

function derive(
  { from, exactSql }: Relation,
  sources: readonly RowField[],
  key: Relation['key'],
  tail: string,
): Relation {
  if (sources.length > MAX_FIELDS) throw invalidQuery(`$apply makes more than the limit of ${MAX_FIELDS} properties.`);
  const twice = sources.find(({ name }, index) => sources.findIndex((other) => other.name === name) < index);
  if (twice) throw invalidQuery(`The name "${twice.name}" is taken.`, 'Choose another after "as".');
  const fields = sources.map((field, index) => ({ ...field, sql: `f${index}` }));
  const list = [
    ...sources.map(({ sql }, index) => `${sql} AS f${index}`),
    ...(exactSql ? [`${exactSql} AS exact`] : []),
  ];
  return {
    from: `(SELECT ${list.join(', ')} FROM ${from} ${tail}) derived`,
    fields,
    key: key.map((field) => itemAt(fields, sources.indexOf(field))),
    exactSql: exactSql && 'exact',
  };
}
