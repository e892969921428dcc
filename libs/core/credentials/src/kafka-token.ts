import { createPrivateKey, createPublicKey, sign } from 'node:crypto';

/** Kafka ends a connection with its token, so this is how long access can outlast a policy. */
export const KAFKA_TOKEN_SECONDS = 240;
export const KAFKA_TOKEN = { issuer: 'tidegate', audience: 'tidegate-kafka', keyId: 'tidegate' };

/** Who a token's holder is to Kafka. `data-reader` may read definitions' streams too. */
export type KafkaReader = 'reader' | 'data-reader';

const privateKeyOf = (base64: string) =>
  createPrivateKey({ key: Buffer.from(base64, 'base64'), format: 'der', type: 'pkcs8' });

/** Signs a JSON Web Token, which Kafka checks without asking the hub. */
export function createKafkaToken(key: string, grant: { reader: KafkaReader; policy: string; nowMs: number }): string {
  const { issuer: iss, audience: aud, keyId: kid } = KAFKA_TOKEN;
  const iat = Math.floor(grant.nowMs / 1000);
  const claims = { iss, aud, sub: grant.reader, policy: grant.policy, iat, exp: iat + KAFKA_TOKEN_SECONDS };
  const signed = [{ alg: 'RS256', typ: 'JWT', kid }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  return `${signed}.${sign('sha256', Buffer.from(signed), privateKeyOf(key)).toString('base64url')}`;
}

/** Gives the public half, as a JSON Web Key Set. */
export const kafkaTokenKeys = (key: string): string =>
  JSON.stringify({
    keys: [
      {
        ...createPublicKey(privateKeyOf(key)).export({ format: 'jwk' }),
        kid: KAFKA_TOKEN.keyId,
        alg: 'RS256',
        use: 'sig',
      },
    ],
  });
