import { TidegateError } from '#core/base';
import { identityRoute } from '../api-paths.js';
import type { CommonOptions } from '../define.js';
import type { HubClient } from '../hub-client.js';
import { fields, show } from '../output.js';

export interface InvokeOptions extends CommonOptions {
  readonly timeout: number;
  readonly wait: number;
}

/** `fetch` gives up on an answer after so long. */
const LONGEST_CALL_SECONDS = 300;

export async function invoke(
  hub: HubClient,
  id: string,
  methodName: string,
  payload: unknown,
  options: InvokeOptions,
): Promise<void> {
  const { timeout, wait } = options;
  if (timeout + wait > LONGEST_CALL_SECONDS)
    throw new TidegateError(
      'input.invalid',
      `--timeout and --wait add up to ${timeout + wait} s.`,
      `Keep them within ${LONGEST_CALL_SECONDS} s.`,
    );
  const answer = await hub.call<{ status: number; payload: unknown }>(
    'POST',
    `${identityRoute('/twins', id)}/methods`,
    {
      body: { methodName, payload, responseTimeoutInSeconds: timeout, connectTimeoutInSeconds: wait },
    },
  );
  show(options, answer, () => fields({ Status: answer.status, Payload: answer.payload }));
  if (answer.status >= 400) process.exitCode = 1;
}
