import { DataSetWorkerModule } from '#data/data-sets';
import { ODataModule } from '#data/data-sets/web';
import { createHttpApp, servePlain } from '#platform/http';
import { runService } from '#platform/service';

await runService({
  name: 'dataset-store',
  modules: [DataSetWorkerModule, ODataModule],
  async start(context) {
    const app = await createHttpApp(context);
    await servePlain(app, context.settings, 'datasetPort');
    return app;
  },
});
