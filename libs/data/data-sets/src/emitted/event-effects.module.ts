import { Module } from '@nestjs/common';
import { CheckpointsModule } from '#streams/groups';
import { OutboxModule } from '#streams/outbox';
import { CatalogModule } from '../catalog.module.js';
import { EventWriter } from './event-writer.js';

/** Lets checkpoints emit events to streams and definitions. */
@Module({ imports: [CheckpointsModule, OutboxModule, CatalogModule], providers: [EventWriter] })
export class EventEffectsModule {}
