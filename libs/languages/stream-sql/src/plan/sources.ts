import { itemAt } from '#core/base';
import { suggestion, type QueryText } from '#languages/syntax';
import { SLOTS } from '../operators/stream-join.js';
import { FieldsRead, type Carried } from '../rows/carried.js';
import { firstOf, literal, MISSING, perRow, type Evaluate } from '../rows/evaluate.js';
import { HEAD } from '../rows/heads.js';
import { memberOf } from '../rows/records.js';
import { contains, partsOf, wordOf, type Expression, type ExpressionOf } from '../syntax/tree.js';
import type { EventKey } from './event-keys.js';
import { mayHave, type Relation } from './relation.js';

/** This is one source of a FROM clause. */
export interface Member {
  /** It is in lower case. */
  readonly alias: string | undefined;
  readonly relation: Relation;
  readonly slot: number;
  /** An outer join may leave it NULL. */
  readonly isOptional: boolean;
}

type Path = ExpressionOf<'path'>;

/** Tells whether two expressions are one. A name without its source's alias equals one with it. */
export interface Identity {
  readonly shape: string;
  readonly slots: readonly (number | undefined)[];
}

export const isSame = (a: Identity, b: Identity): boolean =>
  a.shape === b.shape && a.slots.every((slot, at) => (slot ?? b.slots[at]) === (b.slots[at] ?? slot));

/** Gives a tree as text, less its places in the query. */
export function shapeOf(tree: unknown, replace = (value: unknown) => value): string {
  return JSON.stringify(tree, (name, value: unknown) =>
    name === 'span' || name === 'written' ? undefined : typeof value === 'bigint' ? `${value}n` : replace(value),
  );
}

const PARTITION_ID = 'partitionid';

/** These are the sources that the names of one SELECT refer to. */
export class Sources {
  readonly members: Member[] = [];
  readonly fields = new FieldsRead();

  constructor(private readonly query: QueryText) {}

  add(alias: string | undefined, relation: Relation, isOptional = false): Member {
    const member = { alias: alias?.toLowerCase(), relation, isOptional, slot: this.members.length * SLOTS.each };
    this.members.push(member);
    return member;
  }

  /** Gives the source that the expression names, if it is a bare alias. */
  named(expression: Expression | undefined): Member | undefined {
    const word = wordOf(expression);
    return word === undefined ? undefined : this.members.find(({ alias }) => alias === word);
  }

  /** Gives the sources that may have the path's first field, and the path from there. */
  resolve({ names }: Path): { members: Member[]; names: readonly string[]; isQualified: boolean } {
    const first = itemAt(names, 0);
    const own = this.members.find(({ alias }) => alias === first.toLowerCase());
    if (own && names.length > 1) return { members: [own], names: names.slice(1), isQualified: true };
    return { members: this.members.filter(({ relation }) => mayHave(relation, first)), names, isQualified: false };
  }

  whole({ relation, slot }: Member): Evaluate {
    if (relation.input) relation.input.readsAllFields = true;
    return this.fields.read(slot);
  }

  /** Gives what rows carry before the source of that slot is joined. The slots after all sources are for analytic functions. */
  carriedBefore(slot: number): Carried {
    return this.fields.carried.only((own) => own < slot || own >= this.members.length * SLOTS.each);
  }

  /** `otherwise` gives the value where no source has the path's first field. */
  read(path: Path, otherwise?: Evaluate): Evaluate {
    const {
      members,
      names: [first = '', ...inner],
    } = this.resolve(path);
    for (const { relation } of members) relation.input?.fields.add(first.toLowerCase());
    otherwise ??= this.#fallbackFor(path, first);
    if (!otherwise && !members.some(({ relation }) => mayHave(relation, first)))
      this.#warnOfMissing(path, first, members);
    if (!otherwise && members.length === 1)
      members[0]?.relation.input?.paths.push({ names: [first, ...inner], span: path.span });

    const [only, another] = members;
    if (only && !another && !otherwise) return this.fields.read(only.slot, [first, ...inner]);
    const found = firstOf(
      members.map(({ slot }) => this.fields.read(slot, [first])),
      MISSING,
    );
    const value = otherwise ? firstOf([found, otherwise], MISSING) : found;
    return (rows, selection) => memberOf(value(rows, selection), inner, rows, selection);
  }

  /** Gives the sources that it may read. */
  readBy(expression: Expression): Member[] {
    if (expression.kind === 'star' && !expression.of) return this.members;
    if (expression.kind !== 'path') return partsOf(expression).flatMap((part) => this.readBy(part));
    const own = this.named(expression);
    return own ? [own] : this.resolve(expression).members;
  }

  /** Tells whether it reads a field of that name, with or without the alias of a source. */
  mentions(expression: Expression, name: string): boolean {
    return contains(
      expression,
      (part) => part.kind === 'path' && this.resolve(part).names[0]?.toLowerCase() === name.toLowerCase(),
    );
  }

  identityOf(expression: Expression): Identity {
    const slots: (number | undefined)[] = [];
    const shape = shapeOf(expression, (part) => {
      if ((part as Expression | null)?.kind !== 'path') return part;
      const { members, names, isQualified } = this.resolve(part as Path);
      slots.push(isQualified ? members[0]?.slot : undefined);
      return names.map((name) => name.toLowerCase());
    });
    return { shape, slots };
  }

  /** Gives the keys of events at or below the expression's value, by their paths from there. */
  eventKeysIn(expression: Expression, { ofOptional = false } = {}): [path: string, key: EventKey][] {
    const keysOf = (member: Member | undefined) =>
      member && (ofOptional || !member.isOptional) ? [...(member.relation.eventKeys ?? [])] : [];
    if (expression.kind === 'call' && expression.name === 'getmetadatapropertyvalue') {
      const [source, path] = expression.operands;
      const isDevice =
        path?.kind === 'literal' &&
        typeof path.value === 'string' &&
        /^\[?(IoTHub\]?\.\[?|EventHub\]?\.\[?IoT)ConnectionDeviceId\]?$/i.test(path.value);
      return isDevice && keysOf(this.named(source)).some(([, key]) => key === 'device') ? [['', 'device']] : [];
    }
    if (expression.kind !== 'path') return [];
    const { members, names } = this.resolve(expression);
    const own = names.join('.').toLowerCase();
    if (own === PARTITION_ID && members.length === 0) return [['', 'partition']];
    return keysOf(members[0])
      .filter(([path]) => `${path}.`.startsWith(`${own}.`))
      .map(([path, key]) => [path.slice(own.length), key]);
  }

  eventKeyOf(expression: Expression, options?: { ofOptional: boolean }): EventKey | undefined {
    return this.eventKeysIn(expression, options).find(([path]) => path === '')?.[1];
  }

  /** Tells whether it was cast to text, here or in an earlier step. */
  isText(expression: Expression): boolean {
    if (expression.kind === 'cast' || expression.kind === 'tryCast') return expression.type === 'nvarchar(max)';
    if (expression.kind !== 'path') return false;
    const { members, names } = this.resolve(expression);
    return members[0]?.relation.textColumns?.has(names.join('.').toLowerCase()) ?? false;
  }

  #fallbackFor(path: Path, field: string): Evaluate | undefined {
    const own = this.named(path);
    if (own) return this.whole(own);
    if (path.isQuoted) return literal(field);
    // Each row carries its partition, whether or not a step has kept the column.
    return field.toLowerCase() === PARTITION_ID ? perRow((rows, row) => rows.head(row, HEAD.partition)) : undefined;
  }

  #warnOfMissing({ span }: Path, field: string, members: readonly Member[]): void {
    const relations = (members.length > 0 ? members : this.members).map(({ relation }) => relation);
    const near = suggestion(
      field,
      relations.flatMap(({ columns }) => columns ?? []),
    );
    this.query.note(
      'warning',
      span,
      `"${itemAt(relations, 0).name}" has no column "${field}", so it is always NULL.${near}`,
    );
  }
}
