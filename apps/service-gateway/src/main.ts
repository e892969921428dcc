import { AmqpModule } from '#hub/amqp';
import { runService } from '#platform/service';

await runService({
  name: 'service-gateway',
  modules: [AmqpModule],
});
