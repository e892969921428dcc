import { runService } from '#platform/service';
import { JobWorkerModule } from '#processing/jobs';

await runService({ name: 'aggregator', modules: [JobWorkerModule] });
