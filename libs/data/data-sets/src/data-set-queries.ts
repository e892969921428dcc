import { Inject, Injectable } from '@nestjs/common';
import { errorText, TidegateError } from '#core/base';
import { Answers, type EntitySet, type Query, type RowSource } from '#languages/odata';
import { Database, isBadValue, isMissingTable } from '#platform/postgres';
import { Settings } from '#platform/settings';
import { DefinitionCatalog } from './catalog.js';
import { readDoubleColumns } from './double-columns.js';
import { entitySetOf } from './table.js';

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
    return (await this.catalog.list())
      .filter(({ definition }) => definition.dataSet)
      .map((stored) => {
        const set = entitySetOf(stored);
        return {
          ...set,
          fields: set.fields.map((field, place) => ({ ...field, isDouble: doubles.get(stored.id)?.includes(place) })),
        };
      });
  }

  /** Aborting the signal stops the query in Postgres. */
  async answer(name: string, query: Query, signal: AbortSignal): Promise<Answers> {
    const stored = await this.catalog.get(name);
    const missing = new TidegateError(
      'data_set.not_found',
      `The definition "${stored.name}" has no data set.`,
      'Add "dataSet" to it.',
    );
    if (!stored.definition.dataSet) throw missing;

    const { cursors } = this.database;
    const seconds = this.settings.maxQuerySeconds;
    const run: RowSource = async function* (statement) {
      try {
        yield* cursors.read(statement, { signal, seconds });
      } catch (error) {
        if (signal.aborted) throw new TidegateError('query.invalid', 'The caller has left.');
        if (isBadValue(error))
          throw new TidegateError('query.invalid', `The query cannot be computed: ${errorText(error)}.`);
        throw isMissingTable(error) ? missing : error;
      }
    };
    return new Answers(entitySetOf(stored), query, run);
  }
}
