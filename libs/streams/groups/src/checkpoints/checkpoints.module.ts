import { Module } from '@nestjs/common';
import { EffectWriters } from './effect-writers.js';
import { PostgresCheckpointStore } from './postgres-store.js';

const PROVIDERS = [PostgresCheckpointStore, EffectWriters];

@Module({ providers: PROVIDERS, exports: PROVIDERS })
export class CheckpointsModule {}
