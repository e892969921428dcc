import { Module } from '@nestjs/common';
import { LogEnds } from '../lanes/log-ends.js';
import { EffectWriters } from './effect-writers.js';
import { PostgresCheckpointStore } from './postgres-store.js';

const PROVIDERS = [PostgresCheckpointStore, EffectWriters, LogEnds];

@Module({ providers: PROVIDERS, exports: PROVIDERS })
export class CheckpointsModule {}
