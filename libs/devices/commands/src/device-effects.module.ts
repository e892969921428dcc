import { Module } from '@nestjs/common';
import { PatchWriter } from '#devices/registry';
import { CheckpointsModule } from '#streams/groups';
import { CommandWriter } from './command-writer.js';

/** Lets checkpoints send commands and patch twins. */
@Module({ imports: [CheckpointsModule], providers: [CommandWriter, PatchWriter] })
export class DeviceEffectsModule {}
