import type { Column, Definition } from '#core/definitions';

export interface DataSetView {
  readonly name: string;
  readonly view: string;
  readonly columns: readonly Column[];
  /** These columns tell one series of readings from another. */
  readonly series: readonly string[];
  /** Charts and reports go by this column. */
  readonly time: string;
  /** It is there while the rows of an earlier release are being moved. `rows` is an estimate. */
  readonly upgrade?: { readonly movedRows: number; readonly rows: number };
}

export interface DefinitionView extends Definition {
  readonly status: {
    readonly version: number;
    readonly stream: string;
    /** They hold its dead letters: its own group first, then one for each feed. */
    readonly consumerGroups: readonly string[];
    readonly dataSet: DataSetView | null;
  };
}

export interface PostAnswer {
  readonly accepted: number;
  readonly deadLetters?: number;
  /** What was passed over in a file. */
  readonly notes?: readonly string[];
  /** An earlier request with this `Idempotency-Key` has stored them. */
  readonly repeated?: true;
}

/** What is stored, and would go with a deletion or a change. */
export interface Loss extends Readonly<
  Record<'rows' | 'summaries' | 'events' | 'deadLetters' | 'webhookRows', number>
> {
  /** Such as "2 rows and 1 event". Null if nothing would be lost. */
  readonly summary: string | null;
}

export interface StreamView {
  readonly name: string;
  readonly partitions: number;
  /** Null keeps events for ever. */
  readonly retentionDays: number | null;
  /** The definition that it belongs to, whose name stands for it too. */
  readonly definition?: string | null;
}
