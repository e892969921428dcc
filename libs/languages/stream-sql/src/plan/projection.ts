import { itemAt } from '#core/base';
import { picking, withForm } from '../columns/forms-of-expressions.js';
import { evaluateAll, type Evaluate } from '../run/row.js';
import type { Expression, Item } from '../syntax/tree.js';
import { isRecord, Shape, ShapedRecord } from '../values/record.js';
import type { Value } from '../values/value.js';
import type { Compiler } from './expressions.js';
import { mayHave, type PartitionKey, type Relation } from './relation.js';
import type { Member, Sources } from './sources.js';

/** With no name, it is a record whose fields all become columns. */
interface SelectedColumn {
  readonly name?: string;
  readonly value: Evaluate;
}

/** Of columns with one name, the leftmost wins. */
function recordOf(columns: readonly SelectedColumn[]): Evaluate {
  const names = columns.map(({ name }) => name);
  if (names.every((name) => name !== undefined)) {
    const shape = Shape.of(names);
    const values = columns.map(({ value }) => value);
    return withForm(picking(shape, values), (row, around) => new ShapedRecord(shape, evaluateAll(values, row, around)));
  }
  return (row, around) => {
    const values = columns.map(({ value }) => value(row, around));
    if (values.length === 1 && isRecord(values[0])) return values[0];
    const record = new Map<string, Value>();
    const taken = new Set<string>();
    for (const [at, value] of values.entries()) {
      const name = names[at];
      const added = name !== undefined ? [[name, value] as const] : isRecord(value) ? [...value] : [];
      for (const [name, value] of added) if (!taken.has(name.toLowerCase())) record.set(name, value);
      for (const [name] of added) taken.add(name.toLowerCase());
    }
    return record;
  };
}

export const starOf = (sources: Sources): Evaluate =>
  recordOf(sources.members.map((member) => ({ value: sources.whole(member) })));

function impliedName(value: Expression): string | undefined {
  if (value.kind === 'path') return value.names.at(-1);
  if (value.kind === 'member' || value.kind === 'call') return value.name.split('.').at(-1);
  if (value.kind === 'cast' || value.kind === 'tryCast') return impliedName(value.operand);
  return value.kind === 'timestamp' ? 'timestamp' : undefined;
}

/** This plans a SELECT list: how its record is made, and what is known of that. */
export class Projection {
  readonly #columns: SelectedColumn[] = [];
  readonly #names = new Map<string, string>();
  readonly #starred: Relation[] = [];
  readonly #textColumns = new Set<string>();
  readonly #partitionKeys = new Map<string, PartitionKey>();
  #isOpen = false;

  constructor(
    items: readonly Item[],
    private readonly compiler: Compiler,
    private readonly sources: Sources,
    private readonly isGrouped: boolean,
  ) {
    for (const [at, { value, alias }] of items.entries()) {
      if (value.kind !== 'star') this.#addNamed(alias?.text ?? impliedName(value) ?? `column${at + 1}`, value);
      else if (alias) throw compiler.context.query.error(alias.span, '* gives several columns, so it takes no name.');
      else this.#addStar(value, value.of);
    }
  }

  get record(): Evaluate {
    return recordOf(this.#columns);
  }

  get known(): Pick<Relation, 'columns' | 'textColumns' | 'partitionKeys'> {
    const columns = this.#isOpen ? undefined : [...this.#names.values()];
    return { columns, textColumns: this.#textColumns, partitionKeys: this.#partitionKeys };
  }

  #addNamed(name: string, value: Expression): void {
    const { query } = this.compiler.context;
    const folded = name.toLowerCase();
    this.#columns.push({ name, value: this.compiler.compile(value) });
    const isStarred = this.#starred.some(
      (relation) => mayHave(relation, name) && (relation.columns ?? this.sources.mentions(value, name)),
    );
    if (isStarred)
      return query.note(
        'warning',
        value.span,
        `The "${name}" from * comes first, and wins. Put this one before the *.`,
      );
    if (this.#names.has(folded))
      throw query.error(value.span, `Two columns are named "${name}". Give one another name with AS.`);
    this.#names.set(folded, name);
    if (this.#isOpen) return;
    if (this.sources.isText(value)) this.#textColumns.add(folded);
    for (const [path, key] of this.sources.partitionKeysIn(value)) this.#partitionKeys.set(folded + path, key);
  }

  #addStar({ span }: Expression, of: Expression | undefined): void {
    const { query } = this.compiler.context;
    const named = this.sources.named(of);
    if (of && !named) {
      this.#columns.push({ value: this.compiler.compile(of) });
      this.#isOpen = true;
      return;
    }
    if (this.isGrouped)
      throw query.error(span, '* cannot be selected with GROUP BY. For the rows of a window, use Collect().');
    if (!of && this.sources.members.length > 1) query.note('extension', span, 'A bare * stands in a join.');
    for (const member of named ? [named] : this.sources.members) this.#addSource(member);
  }

  #addSource(member: Member): void {
    const { relation, isOptional } = member;
    const isFree = (path: string) => !this.#isOpen && !isOptional && !this.#names.has(itemAt(path.split('.'), 0));
    for (const [path, key] of relation.partitionKeys ?? []) if (isFree(path)) this.#partitionKeys.set(path, key);
    for (const name of relation.textColumns ?? []) if (isFree(name)) this.#textColumns.add(name);
    for (const name of relation.columns ?? [])
      if (!this.#names.has(name.toLowerCase())) this.#names.set(name.toLowerCase(), name);
    const whole = this.sources.whole(member);
    const nulls = new Map(relation.columns?.map((name) => [name, null]));
    this.#columns.push({ value: isOptional ? (row, around) => whole(row, around) ?? nulls : whole });
    this.#starred.push(relation);
    this.#isOpen ||= !relation.columns;
  }
}
