import { Module } from '@nestjs/common';
import { CheckpointsModule, DEFINITION_KIND, worker } from '#streams/groups';
import { CatchUpLine } from '#streams/leases';
import { CatalogModule } from './catalog.module.js';
import { EventEffectsModule } from './emitted/event-effects.module.js';
import { RetentionSweeper } from './retention/retention-sweeper.js';
import { Fillers } from './rows/fillers.js';
import { RowWriter } from './rows/row-writer.js';
import { Summariser } from './summaries/summariser.js';
import { IndexPacker } from './tables/index-packer.js';
import { RowMover } from './upgrade/row-mover.js';
import { TableUpgrade } from './upgrade/table-upgrade.js';
import { VersionSweeper } from './versions/version-sweeper.js';

/**
 * No user's code runs here, so there is no need to begin with small batches, which cost a checkpoint each.
 * Tasks that are behind take turns, so that their memory does not add up.
 */
const BATCHES = { first: 1000, most: 1000, fetches: 0, reusesBytes: true, line: new CatchUpLine() };

/** Fills the data sets. */
@Module({
  imports: [CatalogModule, CheckpointsModule, EventEffectsModule],
  providers: [
    Fillers,
    RowWriter,
    Summariser,
    IndexPacker,
    TableUpgrade,
    RowMover,
    RetentionSweeper,
    VersionSweeper,
    worker(DEFINITION_KIND, Fillers, BATCHES),
  ],
})
export class DataSetWorkerModule {}
