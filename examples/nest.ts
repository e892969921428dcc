// A Nest app that tells each device how many events it has sent. Run it with `npx jiti examples/nest.ts GROUP`.
import { Controller, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Ctx, Payload } from '@nestjs/microservices';
import type { HubEvent, ProcessorContext } from 'tidegate';
import { OnEvents, TidegateTransport } from 'tidegate/nest';

@Controller()
class CountingController {
  @OnEvents()
  count(@Ctx() context: ProcessorContext, @Payload() events: HubEvent[]) {
    for (const { deviceId } of events) {
      const count = (context.state.get<number>(deviceId) ?? 0) + 1;
      context.state.set(deviceId, count);
      context.sendCommand(deviceId, `SEEN ${count}`, { key: 'seen' });
    }
  }
}

@Module({ controllers: [CountingController] })
class AppModule {}

const strategy = new TidegateTransport({
  connectionString: process.env.TIDEGATE_CONNECTION_STRING ?? '',
  url: process.env.TIDEGATE_URL,
  consumerGroup: process.argv[2] ?? '',
});
const app = await NestFactory.createMicroservice(AppModule, { strategy });
await app.enableShutdownHooks().listen();
