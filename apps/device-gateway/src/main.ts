import { DeviceHttpsModule } from '#devices/https/web';
import { MqttListeners, MqttModule } from '#devices/mqtt';
import { UptimeModule } from '#devices/registry';
import { createHttpApp, servePlain } from '#platform/http';
import { runService } from '#platform/service';

await runService({
  name: 'device-gateway',
  modules: [MqttModule, DeviceHttpsModule, UptimeModule],
  async start(context) {
    const app = await createHttpApp(context);
    await servePlain(app, context.settings, 'gatewayPort');
    await app.get(MqttListeners).start(app.getHttpServer());
    return app;
  },
});
