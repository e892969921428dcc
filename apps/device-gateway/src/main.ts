import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { Policies, PolicyEntity } from '#access';
import { CommandDelivery } from '#commands';
import { Connections, MqttEndpoint } from '#device-mqtt';
import { DeviceAuthenticator, DeviceSessions } from '#devices';
import { runService, ServerCertificate } from '#runtime';
import { StreamEntity, Streams } from '#streams';

@Module({
  providers: [
    MqttEndpoint,
    Connections,
    CommandDelivery,
    DeviceAuthenticator,
    DeviceSessions,
    Policies,
    Streams,
    ServerCertificate,
  ],
})
class DeviceGatewayModule {}

await runService({
  name: 'device-gateway',
  module: DeviceGatewayModule,
  entities: [PolicyEntity, StreamEntity],
  start: ({ root, nestOptions }) => NestFactory.createApplicationContext(root, nestOptions),
});
