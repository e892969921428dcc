import { Module } from '@nestjs/common';
import { AccessModule } from '#platform/access';
import { AmqpEndpoint } from './endpoint.js';
import { CommandSenders } from './commands/command-senders.js';
import { CommandsModule } from '#devices/commands';
import { FeedbackReceivers } from './commands/feedback-receivers.js';
import { Gateway } from './peer.js';
import { Management } from './management.js';
import { PartitionEnds } from './reading/partition-ends.js';
import { PartitionOwners } from './reading/partition-owners.js';
import { PartitionReaders } from './reading/partition-readers.js';
import { Producers } from './producing/producers.js';
import { ReaderGroups } from './reading/reader-groups.js';
import { Router } from './router.js';
import { NameCasing } from './access/name-casing.js';
import { IngressModule, StreamsModule } from '#streams/streams';
import { TlsModule } from '#platform/service';

@Module({
  imports: [AccessModule, StreamsModule, IngressModule.over('amqp', 'ingestionQueueBytes'), CommandsModule, TlsModule],
  providers: [
    AmqpEndpoint,
    Gateway,
    Router,
    NameCasing,
    Management,
    PartitionReaders,
    ReaderGroups,
    PartitionOwners,
    PartitionEnds,
    Producers,
    CommandSenders,
    FeedbackReceivers,
  ],
})
export class AmqpModule {}
