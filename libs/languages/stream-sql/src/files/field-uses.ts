import { partsOf, type Expression, type Query, type Script, type Select } from '../syntax/tree.js';
import { parseNumber } from '../values/convert.js';

/** This is where a value comes from: a field, by its name in lower case, or something whose type the query shows. */
export type Origin = string | typeof NUMBER | typeof NUMERAL | typeof WORD;
const NUMBER = Symbol('a number');
export const NUMERAL = Symbol('a number in quotes');
export const WORD = Symbol('any other text');

/** These are the origins of the columns that a step names. */
type Aliases = ReadonlyMap<string, readonly Origin[]>;

/** These functions give back one of their arguments. */
const PASSING = new Set(['lag', 'last', 'first', 'min', 'max', 'coalesce', 'nullif', 'trim', 'ltrim', 'rtrim']);

/** This finds how a query uses its fields, which tells whether `101` beside `OVER` in CSV is a reading or a name. */
export class FieldUses {
  /** For each field, this has what the query orders it against or calculates it with. */
  readonly partners = new Map<Origin, Set<Origin>>();
  /** These are the fields that the query tests for being some word. */
  readonly matchedWithWords = new Set<Origin>();

  constructor({ steps, statements }: Script) {
    let aliases: Aliases = new Map();
    for (const { query } of steps) aliases = this.#visitQuery(query, aliases);
    for (const query of statements) this.#visitQuery(query, aliases);
  }

  #visitQuery({ selects }: Query, outer: Aliases): Aliases {
    return new Map([...outer, ...selects.flatMap((select) => [...this.#visitSelect(select, outer)])]);
  }

  #visitSelect({ items, source, joins, match, where, groupBy, having }: Select, outer: Aliases): Aliases {
    const sources = [source, ...joins.flatMap((join) => (join.kind === 'join' ? join.source : []))];
    const aliases = sources.reduce(
      (known, { from }) => ('selects' in from ? this.#visitQuery(from, known) : known),
      outer,
    );
    const columns = [...(match?.measures ?? []), ...items];
    const conditions = [
      ...joins.map((join) => (join.kind === 'join' ? join.on : join.call)),
      ...(match?.definitions.map(({ condition }) => condition) ?? []),
    ];
    for (const expression of [...columns.map(({ value }) => value), ...conditions, where, ...groupBy, having])
      if (expression) this.#visit(expression, aliases);
    const named = new Map(aliases);
    for (const { alias, value } of columns) if (alias) named.set(alias.text.toLowerCase(), originsOf(value, aliases));
    return named;
  }

  #visit(expression: Expression, aliases: Aliases): void {
    const origins = (part: Expression) => originsOf(part, aliases);
    const match = (...sides: Expression[]) => {
      const all = sides.flatMap(origins);
      if (all.includes(WORD)) for (const origin of all) this.matchedWithWords.add(origin);
    };
    if (expression.kind === 'compare' && ['=', '<>'].includes(expression.operator))
      match(expression.left, expression.right);
    else if (expression.kind === 'in') match(expression.operand, ...expression.list);
    else if (expression.kind === 'case' && expression.subject)
      match(expression.subject, ...expression.branches.map(({ when }) => when));
    else if (expression.kind === 'calculate' && expression.operator !== '+')
      this.#pair(partsOf(expression).flatMap(origins), [NUMBER]);
    else if (expression.kind === 'calculate') {
      // Text in quotes is joined on, even if it is all digits.
      const joined = (part: Expression) => origins(part).map((origin) => (origin === NUMERAL ? WORD : origin));
      this.#pair(joined(expression.left), joined(expression.right));
    } else if (expression.kind === 'compare') this.#pair(origins(expression.left), origins(expression.right));
    else if (expression.kind === 'between')
      this.#pair(origins(expression.operand), [expression.low, expression.high].flatMap(origins));
    else if (expression.kind === 'call')
      for (const { value } of expression.over?.orderBy ?? []) this.#pair(origins(value), origins(value));
    for (const part of partsOf(expression)) this.#visit(part, aliases);
  }

  #pair(left: readonly Origin[], right: readonly Origin[]): void {
    const add = (origin: Origin, partners: readonly Origin[]) =>
      this.partners.set(origin, new Set([...(this.partners.get(origin) ?? []), ...partners]));
    for (const origin of left) add(origin, right);
    for (const origin of right) add(origin, left);
  }
}

function originsOf(expression: Expression, aliases: Aliases): readonly Origin[] {
  const among = (parts: readonly (Expression | undefined)[]) => [
    ...new Set(parts.flatMap((part) => (part ? originsOf(part, aliases) : []))),
  ];
  const named = (name = '') => aliases.get(name.toLowerCase()) ?? [name.toLowerCase()];
  switch (expression.kind) {
    case 'path':
      return named(expression.names.at(-1));
    case 'member':
      return named(expression.name);
    case 'literal':
      if (typeof expression.value !== 'string') return expression.value === null ? [] : [NUMBER];
      return [parseNumber(expression.value) === undefined ? WORD : NUMERAL];
    case 'cast':
    case 'tryCast':
      return [expression.type === 'nvarchar(max)' ? WORD : NUMBER];
    case 'case':
      return among([...expression.branches.map(({ then }) => then), expression.otherwise]);
    case 'call':
      return PASSING.has(expression.name) ? among(expression.operands) : [];
    case 'calculate': {
      const sides = expression.operator === '+' ? among(partsOf(expression)) : [];
      return [sides.includes(WORD) || sides.includes(NUMERAL) ? WORD : NUMBER];
    }
    default:
      return [NUMBER];
  }
}
