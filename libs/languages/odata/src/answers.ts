import { itemAt } from '#core/base';
import { rowWriter, type NumberStyle } from './cells.js';
import { csvHeader, csvRowWriter } from './csv.js';
import type { EntitySet } from './model.js';
import type { Place } from './place.js';
import { Plan, type Cells, type Statement } from './plan.js';
import { nextQueryString, type Query } from './query.js';
import { ZonedTimes } from './zoned-times.js';

/** Runs a statement in UTC, and gives its rows in batches. */
export type RowSource = (statement: Statement) => AsyncIterable<readonly Cells[]>;

export interface Presentation extends NumberStyle {
  /** This is the service's address, without a slash at the end. */
  readonly root: string;
  readonly pageSize: number;
}

/** This answers one query. Each answer yields its first text only once Postgres has run it without a fault. */
export class Answers {
  readonly #plan: Plan;
  readonly #zone: ZonedTimes | undefined;

  constructor(
    private readonly set: EntitySet,
    private readonly query: Query,
    private readonly run: RowSource,
  ) {
    this.#plan = new Plan(set, query);
    this.#zone = query.timeZone === undefined ? undefined : new ZonedTimes(query.timeZone);
  }

  async count(): Promise<string> {
    let count = '';
    for await (const rows of this.run(this.#plan.count)) count = rows[0]?.[0] ?? count;
    return count;
  }

  /** Gives one page, with a next link if rows remain. */
  async *json({ root, pageSize, ...style }: Presentation): AsyncGenerator<string> {
    const { query } = this;
    const quote = style.quotesLongNumbers ? '"' : '';
    const count = query.count ? `"@odata.count":${quote}${await this.count()}${quote},` : '';
    const write = this.#rowWriter(style);
    const page = new Page(this.#plan, query.from, query.top, pageSize);

    let opening = `{"@odata.context":${JSON.stringify(this.#context(root))},${count}"value":[`;
    for await (const rows of page.rows(this.run)) {
      yield (opening || ',') + rows.map(write).join(',');
      opening = '';
    }
    const link =
      page.next && `${root}/${encodeURIComponent(this.set.name)}?${nextQueryString(query, page.next, page.topLeft)}`;
    yield `${opening}]${link ? `,"@odata.nextLink":${JSON.stringify(link)}` : ''}}`;
  }

  /** Gives the first row as an entity of its own, or nothing. */
  async entity({ root, ...style }: Presentation): Promise<string | undefined> {
    for await (const rows of new Page(this.#plan, { position: 0 }, 1, 1).rows(this.run)) {
      const members = this.#rowWriter(style)(itemAt(rows, 0)).slice(1);
      return `{"@odata.context":${JSON.stringify(`${this.#context(root)}/$entity`)},${members}`;
    }
    return undefined;
  }

  async *csv(pageSize: number): AsyncGenerator<string> {
    const { fields } = this.#plan;
    const write = csvRowWriter(fields, this.#zone);
    let opening = csvHeader(fields);
    for await (const rows of this.#allRows(pageSize)) {
      yield opening + rows.map(write).join('');
      opening = '';
    }
    yield opening;
  }

  async *parquet(pageSize: number): AsyncGenerator<Uint8Array> {
    const { parquetFile } = await import('./parquet.js');
    yield* parquetFile(this.#plan.fields, this.#allRows(pageSize));
  }

  /** Reads all pages, since a file has no place for a next link. */
  async *#allRows(pageSize: number): AsyncGenerator<readonly Cells[]> {
    // Each page of groups would compute all groups again.
    const size = this.query.apply.some(({ kind }) => kind === 'groupby') ? 2 ** 50 : pageSize;
    for (let { from, top }: { from?: Place; top?: number } = this.query; from;) {
      const page: Page = new Page(this.#plan, from, top, size);
      yield* page.rows(this.run);
      [from, top] = [page.next, page.topLeft];
    }
  }

  #rowWriter(style: NumberStyle): (row: Cells) => string {
    return rowWriter(this.#plan.fields, { ...style, zone: this.#zone });
  }

  #context(root: string): string {
    const { fields } = this.#plan;
    return `${root}/$metadata#${this.set.name}${fields === this.set.fields ? '' : `(${fields.map(({ name }) => name).join(',')})`}`;
  }
}

class Page {
  /** Known once the rows are read. */
  next: Place | undefined;

  constructor(
    private readonly plan: Plan,
    private readonly from: Place,
    private readonly top: number | undefined,
    private readonly size: number,
  ) {}

  get topLeft(): number | undefined {
    return this.top === undefined ? undefined : this.top - this.size;
  }

  /** No batch is empty. */
  async *rows(run: RowSource): AsyncGenerator<readonly Cells[]> {
    let room = this.size;
    let last: Cells | undefined;
    // One row more than the page holds tells whether another page follows.
    for await (const batch of run(this.plan.page(this.from, Math.min(this.top ?? Infinity, this.size + 1)))) {
      const rows = batch.slice(0, room);
      room -= rows.length;
      last = rows.at(-1) ?? last;
      if (last && rows.length < batch.length) this.next = this.plan.placeAfter(last, this.from.position + this.size);
      if (rows.length > 0) yield rows;
    }
  }
}
