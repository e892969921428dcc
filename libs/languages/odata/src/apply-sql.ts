import { itemAt } from '#core/base';
import type { Aggregate, Grouping, TopCount, Transformation } from './apply.js';
import { Scope, type Parameters } from './expression-sql.js';
import { lastSql } from './last.js';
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
      return derive(relation, [...relation.fields, ...added], 'OFFSET 0');
    }
    case 'groupby':
      return group(relation, step, (aggregate) => aggregateSql(aggregate, relation, parameters));
    case 'topcount':
      return keepTop(relation, step, scope);
  }
}

export function group({ from, fields }: Relation, step: Grouping, sqlOf: (aggregate: Aggregate) => Typed): Relation {
  const key = step.names.map((name) => fieldNamed(name, fields));
  const aggregates = step.aggregates.map((aggregate) => asField(sqlOf(aggregate), aggregate.alias));
  const grouping = `GROUP BY ${key.map((_, index) => index + 1).join(', ') || '()'}`;
  return derive({ from, fields, key }, [...key, ...aggregates], grouping);
}

function keepTop(relation: Relation, { names, count, value }: TopCount, scope: Scope): Relation {
  const groups = names.map((name) => fieldNamed(name, relation.fields));
  const order = [asField(scope.compile(value), 'topcount'), ...relation.key].map(({ sql }) => `${sql} DESC NULLS LAST`);
  const window = `${groups.length > 0 ? `PARTITION BY ${groups.map(({ sql }) => sql).join()}` : ''} ORDER BY ${order.join()}`;
  const from = `(SELECT *, row_number() OVER (${window}) AS place FROM ${relation.from}) placed`;
  const identity = count === 1 ? { key: groups, usualOrder: undefined } : {};
  return derive({ ...relation, ...identity, from }, relation.fields, `WHERE place <= ${count}`);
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

export function aggregateSql(aggregate: Aggregate, { fields, time }: Relation, parameters: Parameters): Typed {
  if (aggregate.method === '$count') return { sql: 'count(*)::numeric', type: 'Long' };
  const { method } = aggregate;
  const operand = new Scope(fields, parameters).compile(aggregate.operand);
  if (method === 'count') return { sql: `count(${operand.sql})::numeric`, type: 'Long' };
  if (method === 'countdistinct') return { sql: `count(DISTINCT ${operand.sql})::numeric`, type: 'Long' };
  if (method === 'last') {
    if (!time) throw invalidQuery("last goes by the time of a data set's rows, which these do not have.");
    const { sql, dataType } = asField(operand, aggregate.alias);
    return {
      sql: lastSql(sql, time.sql, fields.find(({ name }) => name === '_Id')?.sql ?? '0', dataType),
      type: dataType as Typed['type'],
    };
  }
  // The mean of a truth value is the share of rows in which it holds.
  const { sql, type }: Typed =
    operand.type === 'Boolean' ? { sql: `${operand.sql}::integer::numeric`, type: 'Integer' } : operand;
  const isExtreme = method === 'min' || method === 'max';
  if (!isExtreme && familyOf(type) !== 'Number') throw invalidQuery(`${method} cannot be used on ${type}.`);
  return { sql: `${method === 'average' ? 'avg' : method}(${sql})`, type: isExtreme ? type : 'Decimal' };
}

function derive(
  { from, key, exactSql, usualOrder, time }: Relation,
  sources: readonly RowField[],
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
  const derived = (field: RowField) => itemAt(fields, sources.indexOf(field));
  return {
    from: `(SELECT ${list.join(', ')} FROM ${from} ${tail}) derived`,
    fields,
    key: key.map(derived),
    usualOrder: usualOrder && derived(usualOrder),
    time: time && derived(time),
    exactSql: exactSql && 'exact',
  };
}
