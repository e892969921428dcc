import { Module } from '@nestjs/common';
import { OutboxModule, WebhookGuard } from '#streams/outbox';
import { ChannelSender } from './channel-sender.js';
import { Channels } from './channels.js';

@Module({ imports: [OutboxModule], providers: [Channels, ChannelSender, WebhookGuard], exports: [Channels] })
export class ChannelsModule {}
