import { Module, type OnApplicationBootstrap } from '@nestjs/common';
import { GuardModule } from '#platform/access/web';
import { ResourcesModule } from '#platform/resources';
import { StreamEvents } from './stream-events.js';
import { Streams } from './streams.js';
import { StreamsController } from './streams.controller.js';
import { StreamsModule } from './streams.module.js';

@Module({
  imports: [ResourcesModule, StreamsModule, GuardModule],
  controllers: [StreamsController],
  providers: [StreamEvents],
})
export class StreamsApiModule implements OnApplicationBootstrap {
  constructor(private readonly streams: Streams) {}

  async onApplicationBootstrap(): Promise<void> {
    await this.streams.ensureTelemetry();
    await this.streams.ensureMqttMessages();
    await this.streams.ensureTopics();
  }
}
