import { Module } from '@nestjs/common';
import { CommandsModule } from '#devices/commands';
import { Connections } from './connections.js';
import { MqttEndpoint } from './endpoint.js';
import { MqttListeners } from './listeners.js';
import { RegistryModule } from '#devices/registry';
import { IngressModule, StreamsModule } from '#streams/streams';
import { TlsModule } from '#platform/service';

@Module({
  imports: [RegistryModule, CommandsModule, StreamsModule, IngressModule.over('mqtt', 'gatewayQueueBytes'), TlsModule],
  providers: [MqttListeners, MqttEndpoint, Connections],
})
export class MqttModule {}
