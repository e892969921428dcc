import { IngestionModule } from '#data/ingestion/web';
import { createHttpApp, servePlain } from '#platform/http';
import { runService } from '#platform/service';

await runService({
  name: 'ingestion-api',
  modules: [IngestionModule],
  async start(context) {
    const app = await createHttpApp(context);
    await servePlain(app, context.settings, 'ingestionPort');
    return app;
  },
});
