import { Module } from '@nestjs/common';
import { Policies, PolicyEntity, SignIns } from '#access';
import { RowSink } from '#consumer-groups';
import { DataSetQueries, Fillers, RetentionSweeper, TableSink } from '#data-sets';
import { DEFINITION_KIND } from '#definition-catalog';
import { AccessGuard, createHttpApp, servePlain } from '#http-api';
import { runService } from '#runtime';
import { hostOptions, WORKER_PROVIDERS } from '#workers';
import { ODataController } from './odata.controller.js';
import { TasksController } from './tasks.controller.js';

/** No user's code runs here, so there is no need to begin with small ones, which cost a checkpoint each. */
const BATCHES = { first: 1000, most: 1000 };

@Module({
  controllers: [TasksController, ODataController],
  providers: [
    ...WORKER_PROVIDERS,
    AccessGuard,
    SignIns,
    Policies,
    DataSetQueries,
    Fillers,
    RetentionSweeper,
    { provide: RowSink, useClass: TableSink },
  ],
})
class DatasetStoreModule {}

await runService({
  name: 'dataset-store',
  module: DatasetStoreModule,
  entities: [PolicyEntity],
  async start(context) {
    const app = await createHttpApp(context);
    app.connectMicroservice(hostOptions(DEFINITION_KIND, BATCHES));
    await servePlain(app, context.settings, 'datasetPort');
    await app.startAllMicroservices();
    return app;
  },
});
