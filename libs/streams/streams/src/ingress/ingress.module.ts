import { Module, type DynamicModule } from '@nestjs/common';
import { EventLog } from '#platform/kafka';
import { Settings } from '#platform/settings';
import { Ingress } from './ingress.js';
import { Tallies, type Protocol } from './tally.js';

/** A device that stays connected can wait out an outage. Any other sender is waiting for an answer. */
const GIVE_UP_AFTER_MS: Record<Protocol, number> = { mqtt: 120_000, http: 10_000, amqp: 10_000 };

@Module({ providers: [Tallies], exports: [Tallies] })
class TalliesModule {}

/** A service has one ingress for each protocol, so that a flood of one cannot keep out another. */
@Module({ imports: [TalliesModule] })
export class IngressModule {
  static over(protocol: Protocol, queue: 'gatewayQueueBytes' | 'ingestionQueueBytes'): DynamicModule {
    const useFactory = (eventLog: EventLog, tallies: Tallies, settings: Settings) =>
      new Ingress(eventLog, tallies.add(protocol), {
        maxMessageBytes: settings.maxMessageBytes,
        queueBytes: settings[queue],
        giveUpAfterMs: GIVE_UP_AFTER_MS[protocol],
      });
    const providers = [{ provide: Ingress, inject: [EventLog, Tallies, Settings], useFactory }];
    return { module: IngressModule, providers, exports: providers };
  }
}
