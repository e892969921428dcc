import type { KafkaOptions } from '#platform/kafka';
import type { HubApi } from './hub-api.js';

/** How to read the hub's own Kafka. Each connection signs in again with a fresh token before its own runs out. */
export async function kafkaAccess(api: HubApi): Promise<KafkaOptions> {
  const ask = async () => {
    const askedAtMs = Date.now();
    const token = await api.call('POST /api/token', {
      body: new URLSearchParams({ grant_type: 'client_credentials' }),
    });
    return { ...token, staleAtMs: askedAtMs + (token.expires_in * 1000) / 2 };
  };
  let token = await ask();
  // It comes over the connection that is trusted already, and so needs no option of its own.
  const ca = await api.authority();
  const oauthBearerProvider = async () => ({
    value: (Date.now() < token.staleAtMs ? token : (token = await ask())).access_token,
  });
  return {
    brokers: [token.bootstrap_servers],
    ssl: ca ? { ca } : true,
    sasl: { mechanism: 'oauthbearer', oauthBearerProvider },
  };
}
