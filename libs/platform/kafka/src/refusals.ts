import { errorText, TidegateError } from '#core/base';

/** What Kafka and kafkajs say of one failure. */
interface Failure {
  readonly text: string;
  /** Kafka's names of errors and Node's codes, of the failure and its causes. */
  readonly names: readonly string[];
}

interface Refusal {
  readonly code: TidegateError['code'];
  readonly applies: (failure: Failure) => boolean;
  readonly what: string;
  readonly remedy?: string;
}

export const TOO_FEW_BROKERS = 'replicas.conflict';
export const RIGHTS_REMEDY =
  'Let it create, read, write, delete and configure the topics that begin with "tidegate." and "tidegate-data.".';

const named = (pattern: RegExp) => (failure: Failure) => failure.names.some((name) => pattern.test(name));

/** These last until somebody changes a setting. Whatever is not here may pass. */
const REFUSALS: readonly Refusal[] = [
  {
    code: 'kafka.unauthorized',
    // kafkajs has one error class for a refused sign-in and for a connection that drops during it, and keeps no code.
    applies: ({ text }) =>
      /invalid (username|credentials)|failed: (SASL )?authentication failed|requested SASL|current SASL state/i.test(
        text,
      ),
    what: 'Kafka refused TIDEGATE_KAFKA_USERNAME, _PASSWORD or _SASL_MECHANISM',
  },
  {
    code: 'kafka.bad_answer',
    // A certificate that is not yet valid passes once the machine has set its clock.
    applies: named(/SELF_SIGNED|^UNABLE_TO_(GET|VERIFY)|^CERT_(?!NOT_YET)|CERT_ALTNAME/),
    what: "Kafka's certificate does not fit TIDEGATE_KAFKA_CA_FILE and TIDEGATE_KAFKA_BROKERS",
  },
  {
    code: 'kafka.bad_answer',
    applies: ({ text }) => /not in Kafka's protocol|wrong version number/.test(text),
    what: 'TIDEGATE_KAFKA_TLS does not fit the port in TIDEGATE_KAFKA_BROKERS, or that is not Kafka',
  },
  {
    code: 'kafka.forbidden',
    applies: named(/_AUTHORIZATION_FAILED$/),
    what: 'TIDEGATE_KAFKA_USERNAME lacks a right in Kafka',
    remedy: RIGHTS_REMEDY,
  },
  {
    code: TOO_FEW_BROKERS,
    // Brokers are fenced while they start.
    applies: (failure) => named(/^INVALID_REPLICATION_FACTOR$/)(failure) && !/fenced/.test(failure.text),
    what: 'Kafka cannot hold a replica for each of TIDEGATE_KAFKA_BROKERS, up to three',
    remedy: 'List each broker once, and start them all.',
  },
  {
    code: 'kafka.invalid',
    applies: named(/^(POLICY_VIOLATION|INVALID_(CONFIG|PARTITIONS|TOPIC_EXCEPTION)|TOPIC_DELETION_DISABLED)$/),
    what: 'The Kafka of TIDEGATE_KAFKA_BROKERS refused a topic',
    remedy: 'See "Kafka and Postgres" in docs/reference/settings.md.',
  },
];

/** Of the kind `unavailable` if the same call may succeed later. */
export function kafkaError(cause: unknown): TidegateError {
  const failure = { text: errorText(cause).replace(/\.$/, ''), names: namesOf(cause) };
  const refusal = REFUSALS.find(({ applies }) => applies(failure));
  if (!refusal) return new TidegateError('kafka.unavailable', `Kafka is not available: ${failure.text}.`);
  return new TidegateError(refusal.code, `${refusal.what}: ${failure.text}.`, refusal.remedy);
}

function namesOf(error: unknown): string[] {
  if (!(error instanceof Error)) return [];
  const { type, code, cause, errors = [] } = error as Error & { type?: unknown; code?: unknown; errors?: unknown[] };
  return [String(type), String(code), ...[cause, ...errors].flatMap(namesOf)];
}
