import { Module } from '@nestjs/common';
import { ResourcesModule } from '#platform/resources';
import { sweeps } from '#platform/service';
import { BridgesController } from '../bridges/bridges.controller.js';
import { Bridges } from '../bridges/bridges.js';
import { BrokerModule } from '../broker.module.js';
import { Retained } from '../publishing/retained.js';
import { ClientSessions } from '../sessions/client-sessions.js';
import { Shares } from '../sessions/shares.js';
import { BrokerController } from './broker.controller.js';
import { ClientList } from './clients.js';
import { LastValues } from './last-values.js';

@Module({
  imports: [BrokerModule, ResourcesModule],
  controllers: [BrokerController, BridgesController],
  providers: [Bridges, ClientList, LastValues, sweeps(Retained, ClientSessions, Shares)],
  exports: [LastValues],
})
export class BrokerApiModule {}
