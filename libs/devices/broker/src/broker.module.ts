import { Module } from '@nestjs/common';
import { CheckpointsModule } from '#streams/groups';
import { WebhookGuard } from '#streams/outbox';
import { BridgeLeases } from './bridges/bridge-leases.js';
import { Fanout } from './delivery/fanout.js';
import { CommandTopics } from './publishing/command-topics.js';
import { DecodedTopics } from './publishing/decoded-topics.js';
import { PublishWriter } from './publishing/publish-writer.js';
import { Publishing } from './publishing/publishing.js';
import { Retained } from './publishing/retained.js';
import { ClientFaults } from './sessions/client-faults.js';
import { ClientSessions } from './sessions/client-sessions.js';
import { Shares } from './sessions/shares.js';
import { Wills } from './sessions/wills.js';

const PROVIDERS = [
  Fanout,
  Retained,
  CommandTopics,
  Publishing,
  ClientSessions,
  ClientFaults,
  Shares,
  Wills,
  DecodedTopics,
  BridgeLeases,
  WebhookGuard,
];

@Module({ providers: PROVIDERS, exports: PROVIDERS })
export class BrokerModule {}

/** Lets checkpoints publish. */
@Module({ imports: [BrokerModule, CheckpointsModule], providers: [PublishWriter] })
export class PublishEffectsModule {}
