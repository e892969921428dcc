import { Module } from '@nestjs/common';
import { GuardModule } from '#platform/access/web';
import { ResourcesModule } from '#platform/resources';
import { sweeps } from '#platform/service';
import { OutboxModule } from '#streams/outbox';
import { StreamsModule } from '#streams/streams';
import { DeviceStore } from './device-store.js';
import { GatewayWatch } from './gateway-watch.js';
import { HubEventRelay } from './hub-events/relay.js';
import { IdentitiesController } from './identities.controller.js';
import { Methods } from './methods/methods.js';
import { ProfilesController } from './profiles.controller.js';
import { Profiles } from './profiles.js';
import { AuthoritiesController } from './proofs/authorities.controller.js';
import { TwinQueries } from './queries/twin-queries.js';
import { TwinQueriesController } from './queries/twin-queries.controller.js';
import { RegistryImport } from './registry-import.js';
import { RegistryModule } from './registry.module.js';
import { Twins } from './twins/twins.js';
import { TwinsController } from './twins/twins.controller.js';

@Module({
  imports: [ResourcesModule, RegistryModule, GuardModule, StreamsModule, OutboxModule],
  controllers: [
    IdentitiesController,
    TwinsController,
    TwinQueriesController,
    AuthoritiesController,
    ProfilesController,
  ],
  providers: [
    DeviceStore,
    Profiles,
    RegistryImport,
    Methods,
    TwinQueries,
    GatewayWatch,
    HubEventRelay,
    sweeps(Twins, Methods),
  ],
})
export class RegistryApiModule {}
