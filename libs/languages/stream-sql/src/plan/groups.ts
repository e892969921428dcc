import { getOrAdd, itemAt, lastOf, must } from '#core/base';
import type { Aggregate } from '../aggregates/aggregate.js';
import { literal, type Evaluate } from '../rows/evaluate.js';
import { fieldAt } from '../rows/records.js';
import { contains, type Call, type Expression, type Select } from '../syntax/tree.js';
import { GROUP_SLOTS } from '../windows/window.js';
import { aggregateOf, isWindowAggregate } from './aggregate-calls.js';
import { itemNamed, rowItemNamed } from './aliases.js';
import { Compiler, type Scope } from './expressions.js';
import { isSame, type Identity, type Sources } from './sources.js';
import { isWindow, snapshot, windowsOf, type PlannedWindow } from './window-calls.js';

/** These are expressions that each have a place in a group's row. */
class Listing<Compiled> {
  readonly written: Expression[] = [];
  readonly compiled: Compiled[] = [];
  readonly #byShape = new Map<string, { identity: Identity; place: number }[]>();

  constructor(
    private readonly sources: Sources,
    private readonly slot: number,
    private readonly compile: (expression: Expression) => Compiled,
  ) {}

  find(expression: Expression): Evaluate | undefined {
    const identity = this.sources.identityOf(expression);
    const found = this.#byShape.get(identity.shape)?.find((known) => isSame(known.identity, identity));
    return found && fieldAt(this.slot, [`${found.place}`]);
  }

  include(expression: Expression): Evaluate {
    if (!this.find(expression)) {
      const identity = this.sources.identityOf(expression);
      getOrAdd(this.#byShape, identity.shape, () => []).push({ identity, place: this.written.length });
      this.written.push(expression);
      this.compiled.push(this.compile(expression));
    }
    return must(this.find(expression), 'it has just been listed');
  }
}

/** This plans a GROUP BY. Its keys and aggregates are complete once SELECT and HAVING are compiled. */
export class Groups {
  readonly windows: readonly PlannedWindow[];
  readonly keys: Listing<Evaluate>;
  readonly aggregates: Listing<Aggregate>;
  readonly forSelect: Compiler;
  readonly forHaving: Compiler;

  constructor(
    private readonly select: Select,
    private readonly rows: Compiler,
    private readonly sources: Sources,
  ) {
    const { groupBy, source } = select;
    const [window, another] = groupBy.filter(isWindow);
    const instant = groupBy.find(({ kind }) => kind === 'timestamp');
    if (another) throw this.#query.error(another.span, 'GROUP BY takes one window. For several, write Windows(…).');
    if (window) this.windows = windowsOf(window, rows, source.partitionBy);
    else if (instant) this.windows = [snapshot(instant)];
    else {
      // A slip in a window's name is the likelier fault, and compiling names it.
      groupBy.forEach(rows.compile);
      throw this.#query.error(
        itemAt(groupBy, 0).span,
        'GROUP BY needs a window, such as TumblingWindow(minute, 1), since a stream has no end.',
      );
    }
    this.keys = new Listing(sources, GROUP_SLOTS.keys, rows.compile);
    this.aggregates = new Listing(sources, GROUP_SLOTS.results, (call) => aggregateOf(call as Call, rows, sources));
    for (const key of groupBy)
      if (key !== window && (window ?? key !== instant)) this.keys.include(this.#unaliased(key));
    for (const key of source.partitionBy) this.keys.include(key);
    this.forSelect = new Compiler(rows.context, this.#scope('SELECT'));
    this.forHaving = new Compiler(rows.context, this.#scope('HAVING'));
  }

  get #query() {
    return this.rows.context.query;
  }

  /** A key may be the alias of a column that would otherwise not be grouped. */
  #unaliased(key: Expression): Expression {
    const value = rowItemNamed(key, this.select.items, this.sources);
    if (!value) return key;
    const listed = this.select.groupBy.map((other) => this.sources.identityOf(other));
    const isListed = (part: Expression) => listed.some((other) => isSame(other, this.sources.identityOf(part)));
    if (isListed(value) || !contains(value, (part) => part.kind === 'path' && !isListed(part))) return key;
    this.#query.note('extension', key.span, 'GROUP BY uses an alias of SELECT.');
    return value;
  }

  #scope(clause: 'SELECT' | 'HAVING'): Scope {
    return (expression, compiler) => {
      const { kind, span } = expression;
      if (kind === 'windowId') return fieldAt(GROUP_SLOTS.windowId, []);
      // Here it is the window's end, even where it is a key too.
      if (kind === 'timestamp' || kind === 'literal') return undefined;
      if (isWindowAggregate(expression)) return this.aggregates.include(expression);
      const key = this.keys.find(expression);
      if (key) return key;
      if (kind !== 'path' && !(kind === 'call' && expression.name === 'getmetadatapropertyvalue')) return undefined;

      const aliased = clause === 'HAVING' && itemNamed(expression, this.select.items);
      if (aliased) return this.forSelect.compile(aliased);
      if (kind === 'path') {
        const { names, isQuoted } = expression;
        if (isQuoted) return literal(names[0] ?? null);
        const outer = (count: number) => ({ ...expression, names: names.slice(0, count) });
        if (names.some((_, count) => count > 0 && this.keys.find(outer(count))))
          return compiler.compile({ kind: 'member', operand: outer(-1), name: lastOf(names), span });
      }
      const problem = `${this.#query.of(span)} is neither in GROUP BY nor in an aggregate`;
      if (clause === 'HAVING') throw this.#query.error(span, `${problem}. To pick single rows, use WHERE.`);
      this.#query.note('warning', span, `${problem}, so it is added to GROUP BY.`);
      this.#query.note('extension', span, `${problem}.`);
      return this.keys.include(expression);
    };
  }
}
