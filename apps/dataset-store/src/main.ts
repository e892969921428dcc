import { Module } from '@nestjs/common';
import { Fillers, RetentionSweeper, TableSink } from '#data/data-sets';
import { ODataModule } from '#data/data-sets/web';
import { createHttpApp, servePlain } from '#platform/http';
import { runService } from '#platform/service';
import { hostOptions, RowSink, WORKER_PROVIDERS } from '#streams/groups';
import { DEFINITION_KIND } from '#data/data-sets';
import { TasksController } from './tasks.controller.js';

/** No user's code runs here, so there is no need to begin with small ones, which cost a checkpoint each. */
const BATCHES = { first: 1000, most: 1000 };

@Module({
  controllers: [TasksController],
  providers: [...WORKER_PROVIDERS, Fillers, RetentionSweeper, { provide: RowSink, useClass: TableSink }],
})
class DatasetStoreModule {}

await runService({
  name: 'dataset-store',
  modules: [DatasetStoreModule, ODataModule],
  async start(context) {
    const app = await createHttpApp(context);
    app.connectMicroservice(hostOptions(DEFINITION_KIND, BATCHES));
    await servePlain(app, context.settings, 'datasetPort');
    await app.startAllMicroservices();
    return app;
  },
});
