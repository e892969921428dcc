import { isNumberKind, Kind, lastWordOf } from '#core/scanner';
import { TIME, type Column } from '../rows/column.js';
import type { Table } from '../state/table.js';

const SLOT_BITS = 13;
const ENTRY_WORDS = 32;
/** These are an entry's words. Its span takes two. */
const SPAN = 0;
const OWNER = 2;
const REMOVALS = 3;
const SCOPE = 4;
const ITEM = 5;
const CELLS = 6;
const GOLDEN_RATIO = 0x9e37_79b1 | 0;

// All tables of a process share these, since V8 reads a constant in the fewest steps.
const entries = new Int32Array(ENTRY_WORDS << SLOT_BITS);
const spans = new Float64Array(entries.buffer);
/** This is the entry of the last key that was sought. */
const sought = new Int32Array(new ArrayBuffer(4 * ENTRY_WORDS));
const soughtNumbers = new Float64Array(sought.buffer);
let lastOwner = 0;

/**
 * Remembers which items of a table the last rows' keys led to, since most keys come again and again. That spares
 * spelling a key as state does, and a visit to three pages. It forgets all once any item is removed.
 */
export class RecentKeys {
  readonly #owner = (lastOwner = (lastOwner + 1) | 0);
  /** These are of the last key that was sought. It has no words if it is too long, or of an odd kind. */
  #words = 0;
  #entryAt = 0;

  constructor(private readonly table: Table) {}

  /** Gives 0 if it does not know. `scope` and `span` tell apart the items that have the same values. */
  find(columns: readonly Column[], row: number, scope: number, span = 0): number {
    soughtNumbers[SPAN] = span;
    sought[SCOPE] = scope;
    // A key keeps its slot from span to span, so that it stays in the processor's cache.
    let hash = Math.imul(scope << 8, GOLDEN_RATIO) ^ this.#owner;
    let words = CELLS;
    for (let at = 0; at < columns.length; at++) {
      words = addCell(columns[at]!, row, words);
      if (words === 0) return (this.#words = 0);
      // Keys mostly differ near their ends, and those that do not are found in the table.
      hash = Math.imul(Math.imul(hash ^ sought[words - 2]!, GOLDEN_RATIO) ^ sought[words - 1]!, GOLDEN_RATIO);
    }
    this.#words = words;
    const entry = (this.#entryAt = (Math.imul(hash ^ (hash >>> 16), GOLDEN_RATIO) >>> (32 - SLOT_BITS)) * ENTRY_WORDS);
    if (entries[entry | OWNER] !== this.#owner || entries[entry | REMOVALS] !== this.table.removals) return 0;
    if (entries[entry | SCOPE] !== scope || spans[entry >> 1] !== span) return 0;
    for (let at = CELLS; at < words; at++) if (entries[entry | at] !== sought[at]) return 0;
    return entries[entry | ITEM]!;
  }

  /** Takes the item of the key that `find` has just missed, or 0, and gives it back. */
  note(id: number): number {
    if (id === 0) return 0;
    sought[OWNER] = this.#owner;
    sought[REMOVALS] = this.table.removals;
    sought[ITEM] = id;
    for (let at = 0; at < this.#words; at++) entries[this.#entryAt | at] = sought[at]!;
    return id;
  }
}

/** Adds a cell to so many words of what is sought. Gives how many there are then, or 0 if it cannot. */
function addCell(column: Column, row: number, words: number): number {
  const kind = column.kinds[row]!;
  if (kind !== Kind.text && kind !== Kind.escapedText) return addSmallCell(column, row, words);
  const { view } = column.sources[row]!;
  const start = column.starts[row]!;
  const length = column.ends[row]! - start;
  if (words + 2 + (length >> 2) > ENTRY_WORDS) return 0;
  let to = words;
  sought[to++] = (length << 4) | kind;
  for (let at = 0; at + 4 < length; at += 4) sought[to++] = view.getInt32(start + at, true);
  sought[to++] = lastWordOf(view, start, length);
  return to;
}

function addSmallCell({ kinds, numbers }: Column, row: number, words: number): number {
  const kind = kinds[row]!;
  const hasNumber = isNumberKind(kind) || kind === TIME;
  // The number lies at an even word, after its kind.
  const numberAt = (words + 2) & ~1;
  if (numberAt + 2 > ENTRY_WORDS || !(hasNumber || kind <= Kind.true)) return 0;
  sought[words] = sought[numberAt - 1] = kind;
  soughtNumbers[numberAt >> 1] = hasNumber ? numbers[row]! : 0;
  return numberAt + 2;
}
