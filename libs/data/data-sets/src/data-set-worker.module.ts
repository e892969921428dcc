import { Module } from '@nestjs/common';
import { CheckpointsModule, DEFINITION_KIND, worker } from '#streams/groups';
import { CatchUpLine } from '#streams/leases';
import { CatalogModule } from './catalog.module.js';
import { EventEffectsModule } from './emitted/event-effects.module.js';
import { Fillers } from './fillers.js';
import { RetentionSweeper } from './retention.js';
import { RowWriter } from './row-writer.js';
import { VersionSweeper } from './versions/version-sweeper.js';

/**
 * No user's code runs here, so there is no need to begin with small batches, which cost a checkpoint each.
 * Tasks that are behind take turns, so that their memory does not add up.
 */
const BATCHES = { first: 1000, most: 1000, fetches: 0, reusesBytes: true, line: new CatchUpLine() };

/** Fills the data sets. */
@Module({
  imports: [CatalogModule, CheckpointsModule, EventEffectsModule],
  providers: [Fillers, RowWriter, RetentionSweeper, VersionSweeper, worker(DEFINITION_KIND, Fillers, BATCHES)],
})
export class DataSetWorkerModule {}
