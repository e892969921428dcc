import { runService } from '#platform/service';
import { AlarmEffectsModule } from '#processing/alarms';
import { JobWorkerModule } from '#processing/jobs';

await runService({ name: 'aggregator', modules: [JobWorkerModule, AlarmEffectsModule] });
