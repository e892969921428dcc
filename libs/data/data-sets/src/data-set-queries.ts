import { Inject, Injectable } from '@nestjs/common';
import { errorText, parseInput, StreamName, TidegateError } from '#core/base';
import { Answers, type EntitySet, type Query, type RowSource } from '#languages/odata';
import { Database, isBadValue, isMissingTable } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { ALARM_SETS } from './alarm-sets.js';
import { DefinitionCatalog } from './catalog.js';
import { entitySetOf } from './entity-set.js';
import { readDoubleColumns } from './rows/double-columns.js';
import { tableStateOf } from './tables/table-state.js';

/** This serves the data sets, as OData reads them. */
@Injectable()
export class DataSetQueries {
  constructor(
    private readonly catalog: DefinitionCatalog,
    private readonly database: Database,
    @Inject(Settings) private readonly settings: Settings,
  ) {}

  async sets(): Promise<EntitySet[]> {
    const doubles = await readDoubleColumns(this.database);
    const dataSets = (await this.catalog.list())
      .filter(({ definition }) => definition.dataSet)
      .map((stored) => {
        const set = entitySetOf(stored);
        return {
          ...set,
          fields: set.fields.map((field, place) => ({ ...field, isDouble: doubles.get(stored.id)?.includes(place) })),
        };
      });
    return [...dataSets, ...((await this.database.exists('SELECT FROM alarms')) ? ALARM_SETS : [])];
  }

  /** Aborting the signal stops the query in Postgres. */
  async answer(name: string, query: Query, signal: AbortSignal): Promise<Answers> {
    const set = ALARM_SETS.find((each) => each.name === name) ?? (await this.#dataSetNamed(name));
    const { cursors } = this.database;
    const seconds = this.settings.maxQuerySeconds;
    const run: RowSource = async function* (statement) {
      try {
        yield* cursors.read(statement, { signal, seconds });
      } catch (error) {
        if (signal.aborted) throw new TidegateError('query.invalid', 'The caller has left.');
        if (isBadValue(error))
          throw new TidegateError('query.invalid', `The query cannot be computed: ${errorText(error)}.`);
        throw isMissingTable(error) ? noDataSet(name) : error;
      }
    };
    return new Answers(set, query, run);
  }

  async #dataSetNamed(name: string): Promise<EntitySet> {
    const stored = await this.catalog.get(parseInput(StreamName, name, 'data set'));
    if (!stored.definition.dataSet) throw noDataSet(stored.name);
    const set = entitySetOf(stored);
    // The summaries and the list of series are whole only once an earlier release's rows are moved.
    return (await tableStateOf(this.database, stored.id))?.hasOldRows ? { ...set, history: undefined } : set;
  }
}

const noDataSet = (name: string) =>
  new TidegateError('data_set.not_found', `The definition "${name}" has no data set.`, 'Add "dataSet" to it.');
