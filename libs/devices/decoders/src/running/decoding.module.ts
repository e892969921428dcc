import { Module } from '@nestjs/common';
import { BrokerModule } from '#devices/broker';
import { CheckpointsModule } from '#streams/groups';
import { OutboxModule } from '#streams/outbox';
import { CommandRelay } from './command-relay.js';
import { DecoderHandler } from './decoder-handler.js';
import { SightingsWriter } from './sightings.js';

@Module({
  imports: [BrokerModule, CheckpointsModule, OutboxModule],
  providers: [DecoderHandler, SightingsWriter, CommandRelay],
  exports: [DecoderHandler],
})
export class DecodingModule {}
