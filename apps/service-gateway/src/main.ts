import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Appender } from '#data/ingestion';
import { CommandFeedback, CommandQueue } from '#devices/commands';
import {
  AmqpEndpoint,
  CommandSenders,
  FeedbackReceivers,
  Management,
  PartitionEnds,
  PartitionOwners,
  PartitionReaders,
  Producers,
  ReaderGroups,
  Router,
  Spellings,
} from '#hub/amqp';
import { Policies, PolicyEntity } from '#platform/access';
import { runService, ServerCertificate } from '#platform/service';
import { GroupEntity } from '#streams/groups';
import { StreamEntity, Streams } from '#streams/streams';

@Module({
  providers: [
    AmqpEndpoint,
    Router,
    Spellings,
    Management,
    PartitionReaders,
    ReaderGroups,
    PartitionOwners,
    PartitionEnds,
    Producers,
    Appender,
    CommandSenders,
    CommandQueue,
    FeedbackReceivers,
    CommandFeedback,
    Policies,
    Streams,
    ServerCertificate,
  ],
})
class ServiceGatewayModule {}

await runService({
  name: 'service-gateway',
  module: ServiceGatewayModule,
  entities: [PolicyEntity, StreamEntity, GroupEntity],
  start: ({ root, nestOptions }) => NestFactory.createApplicationContext(root, nestOptions),
});
