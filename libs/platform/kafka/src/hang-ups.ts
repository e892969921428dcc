import { errorText, TidegateError } from '#core/base';
import { KafkaLink } from './kafka-link.js';
import type { KafkaOptions } from './kafkajs-internals.js';

/** No broker knows this mechanism, so each says how it takes sign-ins, and no password is sent. */
const NO_MECHANISM = { mechanism: 'none', authenticationProvider: () => ({ authenticate: async () => {} }) };
const WANTS_SIGN_IN = /requested SASL/;
const TAKES_NO_SIGN_IN = /current SASL state/;

/**
 * A broker hangs up on a client that does not sign in, or that begins with TLS where there is none, just as one
 * does that is going down. A second connection tells these apart. Returns the lasting cause, if there is one.
 */
export async function causeOfHangUp(error: unknown, options: KafkaOptions): Promise<TidegateError | undefined> {
  const text = errorText(error);
  if (!/Closed connection|before secure TLS|ECONNRESET/.test(text)) return undefined;
  if (!options.sasl && WANTS_SIGN_IN.test(await answerTo(options))) {
    return new TidegateError(
      'kafka.unauthorized',
      'Kafka wants a sign-in, and TIDEGATE_KAFKA_USERNAME and _PASSWORD are not set.',
    );
  }
  if (!options.ssl) return undefined;
  const plainAnswer = await answerTo({ ...options, ssl: false });
  if (!WANTS_SIGN_IN.test(plainAnswer) && !TAKES_NO_SIGN_IN.test(plainAnswer)) return undefined;
  return new TidegateError('kafka.bad_answer', 'TIDEGATE_KAFKA_TLS is set, and TIDEGATE_KAFKA_BROKERS speak no TLS.');
}

function answerTo(options: KafkaOptions): Promise<string> {
  const link = new KafkaLink({ ...options, sasl: NO_MECHANISM }, { count: 0 });
  return link
    .use((session) => session.brokers())
    .then(() => '', errorText)
    .finally(() => link.close());
}
