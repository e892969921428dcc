import { Module } from '@nestjs/common';
import { sweeps } from '#platform/service';
import { BrokerModule } from '../broker.module.js';
import { Retained } from '../publishing/retained.js';
import { ClientSessions } from '../sessions/client-sessions.js';
import { Shares } from '../sessions/shares.js';
import { BrokerController } from './broker.controller.js';
import { ClientList } from './clients.js';
import { LastValues } from './last-values.js';

@Module({
  imports: [BrokerModule],
  controllers: [BrokerController],
  providers: [ClientList, LastValues, sweeps(Retained, ClientSessions, Shares)],
})
export class BrokerApiModule {}
