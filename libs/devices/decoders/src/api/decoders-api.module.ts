import { Module } from '@nestjs/common';
import { BrokerApiModule } from '#devices/broker/web';
import { ResourcesModule } from '#platform/resources';
import { GroupsModule } from '#streams/groups';
import { DecodersController } from './decoders.controller.js';
import { Decoders } from './decoders.js';
import { Previews } from './previews.js';

@Module({
  imports: [ResourcesModule, GroupsModule, BrokerApiModule],
  controllers: [DecodersController],
  providers: [Decoders, Previews],
})
export class DecodersApiModule {}
