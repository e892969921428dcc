import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Policies, PolicyEntity } from '#access';
import { CommandFeedback, CommandQueue } from '#commands';
import { GroupEntity } from '#consumer-groups';
import { Appender } from '#ingestion';
import { runService, ServerCertificate } from '#runtime';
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
} from '#service-amqp';
import { StreamEntity, Streams } from '#streams';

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
