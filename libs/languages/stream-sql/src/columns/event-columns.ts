import { getOrAdd } from '#core/base';
import type { JsonReader } from '../values/json-reader.js';
import type { SqlRecord } from '../values/value.js';
import { BLOCK_ROWS, type Block } from './block.js';
import { Cells, NULL_CELL, OTHER_CELL } from './cells.js';
import { Template } from './template.js';

const MOST_TEMPLATES = 8;
/** Making a template costs about as much as reading fifty events, so a stream that none fits must not try often. */
const EVENTS_PER_TEMPLATE = 2000;

/** Reads a block's events with no object for any, as far as they are like earlier ones but for their values. */
export class EventColumns {
  readonly cells = new Cells();
  start = 0;
  end = 0;
  /** This has each row's template, or nothing for an event that is left to the reader. */
  readonly templates = new Array<Template | undefined>(BLOCK_ROWS).fill(undefined);
  readonly firstCells = new Int32Array(BLOCK_ROWS);
  /** The one that last fitted comes first. */
  readonly #known: Template[] = [];
  #templateBudget = MOST_TEMPLATES;

  constructor(private readonly reader: JsonReader) {}

  read({ bytes, start, end, bodyStarts, bodyEnds }: Block): void {
    const { cells, templates, firstCells } = this;
    cells.reset(bytes);
    this.start = start;
    this.end = end;
    this.#templateBudget = Math.min(MOST_TEMPLATES, this.#templateBudget + (end - start) / EVENTS_PER_TEMPLATE);
    for (let row = start; row < end; row++) {
      firstCells[row] = cells.count;
      const last = this.#known[0];
      const fits = last !== undefined && last.read(cells, bodyStarts[row]!, bodyEnds[row]!);
      templates[row] = fits ? last : this.#readOther(bodyStarts[row]!, bodyEnds[row]!);
    }
  }

  /** Gives what the reader would give. */
  recordAt(row: number): SqlRecord | undefined {
    return this.templates[row]?.recordAt(this.cells, this.firstCells[row]!);
  }

  #readOther(start: number, end: number): Template | undefined {
    const known = this.#known;
    let at = 1;
    while (at < known.length && !known[at]!.read(this.cells, start, end)) at++;
    const template = at < known.length ? known[at] : this.#addTemplate(start, end);
    if (!template) return undefined;
    for (at = Math.min(at, known.length, MOST_TEMPLATES - 1); at > 0; at--) known[at] = known[at - 1]!;
    return (known[0] = template);
  }

  #addTemplate(start: number, end: number): Template | undefined {
    if (this.#templateBudget < 1) return undefined;
    this.#templateBudget--;
    const template = Template.of(this.cells.bytes.subarray(start, end), this.reader);
    return template?.read(this.cells, start, end) ? template : undefined;
  }
}

export class FieldColumn {
  readonly #cells = new Int32Array(BLOCK_ROWS);
  /** This is a hole's number, or else the complement of a fixed cell's. */
  readonly #holes = new WeakMap<Template, number>();

  constructor(private readonly names: readonly string[]) {}

  /** Gives each row's cell. */
  in({ start, end, templates, firstCells }: EventColumns): Int32Array {
    const cells = this.#cells;
    let last: Template | undefined;
    for (let row = start, hole = ~OTHER_CELL; row < end; row++) {
      if (templates[row] !== last) hole = this.#holeIn((last = templates[row]));
      cells[row] = hole < 0 ? ~hole : firstCells[row]! + hole;
    }
    return cells;
  }

  #holeIn(template: Template | undefined): number {
    if (!template) return ~OTHER_CELL;
    return getOrAdd(this.#holes, template, () => {
      const found = template.holeOf(this.names);
      return typeof found === 'number' ? found : found === null ? ~NULL_CELL : ~OTHER_CELL;
    });
  }
}
