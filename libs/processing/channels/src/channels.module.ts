import { Module } from '@nestjs/common';
import { BrokerModule } from '#devices/broker';
import { OutboxModule } from '#streams/outbox';
import { ChannelSender } from './channel-sender.js';
import { Channels } from './channels.js';

@Module({
  imports: [OutboxModule, BrokerModule],
  providers: [Channels, ChannelSender],
  exports: [Channels, ChannelSender],
})
export class ChannelsModule {}
