import { Module } from '@nestjs/common';
import { ResourcesModule } from '#platform/resources';
import { WebhookGuard } from '#streams/outbox';
import { ChannelStore } from './channel-store.js';
import { ChannelsController } from './channels.controller.js';
import { ChannelsModule } from './channels.module.js';
import { Undelivered } from './undelivered.js';

@Module({
  imports: [ChannelsModule, ResourcesModule],
  controllers: [ChannelsController],
  providers: [ChannelStore, Undelivered, WebhookGuard],
})
export class ChannelsApiModule {}
