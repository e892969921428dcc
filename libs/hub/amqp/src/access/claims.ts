import pLimit from 'p-limit';
import { retry, TidegateError } from '#core/base';
import { parseSasToken } from '#core/credentials';
import type { Policies } from '#platform/access';
import { covers, type Path } from '../addresses.js';
import { meet, toClaim, unauthorized, type Claim, type Need } from './claim.js';
import type { NameCasing } from './name-casing.js';

/** A timer cannot wait as long as a token may last. */
const MAX_TIMER_MS = 86_400_000;

interface Options {
  readonly policies: Policies;
  readonly nameCasing: NameCasing;
  readonly hosts: readonly string[];
  readonly maxClaims: number;
  /** The connection has closed. */
  readonly signal: AbortSignal;
  /** Throws to refuse a token that is valid. */
  readonly admit: () => void;
  readonly onChange: () => void;
}

/** The valid tokens that one connection has put. */
export class Claims {
  readonly #claims = new Map<string, Claim>();
  /** A review must not overtake a token that was checked against the policy as it was before. */
  readonly #inTurn = pLimit(1);
  #nextExpiry: NodeJS.Timeout | undefined;

  constructor(private readonly options: Options) {
    options.signal.addEventListener('abort', () => clearTimeout(this.#nextExpiry));
  }

  get isEmpty(): boolean {
    return this.#claims.size === 0;
  }

  /** Takes the place of the same policy's earlier token for the same resource. */
  async put(text: string, audience: Path): Promise<void> {
    const { policies, nameCasing, hosts, maxClaims } = this.options;
    const token = parseSasToken(text);
    const policyName = token?.policy;
    if (!policyName) throw unauthorized("That is not a policy's SAS token.");
    await this.#inTurn(async () => {
      const [policy] = await policies.find([policyName]);
      const signed = toClaim(token, policy, hosts, Date.now());
      if (signed instanceof TidegateError) throw signed;
      const claim = { ...signed, scope: await nameCasing.restore(signed.scope, audience) };
      const scope = `/${claim.scope.join('/')}`;
      if (!covers(claim.scope, audience)) throw unauthorized(`The token covers only ${scope}.`);
      const key = claim.policy.name + scope;
      if (!this.#claims.has(key) && this.#claims.size >= maxClaims) {
        throw new TidegateError('connection.full', `A connection may hold ${maxClaims} tokens.`, 'Use another.');
      }
      this.options.admit();
      this.#claims.set(key, claim);
      this.#changed();
    });
  }

  meet(need: Need): Claim | TidegateError {
    return meet(need, this.#claims.values(), Date.now());
  }

  /** Checks the tokens of one policy again, or of all. */
  review(policyName?: string): void {
    const { policies, hosts, signal } = this.options;
    const review = async () => {
      const due = [...this.#claims].filter(([, { policy }]) => (policyName ?? policy.name) === policy.name);
      if (due.length === 0) return;
      const current = await retry(() => policies.find(due.map(([, { policy }]) => policy.name)), { signal });
      for (const [key, { token, scope }] of due) {
        const policy = current.find(({ name }) => name === token.policy);
        const claim = toClaim(token, policy, hosts, Date.now());
        if (claim instanceof TidegateError) this.#claims.delete(key);
        else this.#claims.set(key, { ...claim, scope });
      }
      this.#changed();
    };
    // Only the abort fails it.
    this.#inTurn(review).catch(() => {});
  }

  #changed(): void {
    if (this.options.signal.aborted) return;
    const nowMs = Date.now();
    for (const [key, { token }] of this.#claims) if (token.expiresAtMs <= nowMs) this.#claims.delete(key);
    const lifetimesMs = [...this.#claims.values()].map(({ token }) => token.expiresAtMs - nowMs);
    clearTimeout(this.#nextExpiry);
    this.#nextExpiry = setTimeout(() => this.#changed(), Math.min(MAX_TIMER_MS, ...lifetimesMs));
    this.options.onChange();
  }
}
