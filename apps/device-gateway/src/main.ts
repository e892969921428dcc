import { Module } from '@nestjs/common';
import { CommandDelivery } from '#devices/commands';
import { HttpDevices } from '#devices/https';
import { MessagesController } from '#devices/https/web';
import { Connections, MqttEndpoint, MqttListeners } from '#devices/mqtt';
import { CertificateAuthorities, DeviceAuthenticator, DeviceSessions, MethodDelivery, Twins } from '#devices/registry';
import { AccessGuard, Policies, PolicyEntity, SignIns } from '#platform/access';
import { createHttpApp, servePlain } from '#platform/http';
import { ClientCertificates, runService, ServerCertificate } from '#platform/service';
import { StreamEntity, Streams } from '#streams/streams';

@Module({
  controllers: [MessagesController],
  providers: [
    MqttListeners,
    MqttEndpoint,
    Connections,
    HttpDevices,
    CommandDelivery,
    MethodDelivery,
    Twins,
    DeviceAuthenticator,
    CertificateAuthorities,
    DeviceSessions,
    AccessGuard,
    SignIns,
    Policies,
    Streams,
    ServerCertificate,
    ClientCertificates,
  ],
})
class DeviceGatewayModule {}

await runService({
  name: 'device-gateway',
  module: DeviceGatewayModule,
  entities: [PolicyEntity, StreamEntity],
  async start(context) {
    const app = await createHttpApp(context);
    await servePlain(app, context.settings, 'gatewayPort');
    await app.get(MqttListeners).start(app.getHttpServer());
    return app;
  },
});
