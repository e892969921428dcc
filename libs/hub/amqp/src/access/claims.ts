import { retry, TidegateError } from '#core/base';
import { parseSasToken } from '#core/credentials';
import type { Policies } from '#platform/access';
import { covers, type Path } from '../addresses.js';
import { Turns } from '../keyed-queue.js';
import { meet, toClaim, unauthorized, type Claim, type Need } from './claim.js';
import type { Spellings } from './name-casing.js';

/** A timer cannot wait as long as a token may last. */
const MAX_TIMER_MS = 86_400_000;

interface Terms {
  readonly policies: Policies;
  readonly spellings: Spellings;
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
  readonly #turns = new Turns();
  #nextExpiry: NodeJS.Timeout | undefined;

  constructor(private readonly terms: Terms) {
    terms.signal.addEventListener('abort', () => clearTimeout(this.#nextExpiry));
  }

  get isEmpty(): boolean {
    return this.#claims.size === 0;
  }

  /** Takes the place of the same policy's earlier token for the same resource. */
  async put(text: string, audience: Path): Promise<void> {
    const { policies, spellings, hosts, maxClaims } = this.terms;
    const token = parseSasToken(text);
    if (!token?.policy) throw unauthorized("That is not a policy's SAS token.");
    await this.#turns.take('', async () => {
      const [policy] = await policies.find([token.policy!]);
      const signed = toClaim(token, policy, hosts, Date.now());
      if (signed instanceof TidegateError) throw signed;
      const claim = { ...signed, scope: await spellings.respell(signed.scope, audience) };
      const scope = `/${claim.scope.join('/')}`;
      if (!covers(claim.scope, audience)) throw unauthorized(`The token covers only ${scope}.`);
      const key = claim.policy.name + scope;
      if (!this.#claims.has(key) && this.#claims.size >= maxClaims) {
        throw new TidegateError('connection.full', `A connection may hold ${maxClaims} tokens.`, 'Use another.');
      }
      this.terms.admit();
      this.#claims.set(key, claim);
      this.#changed();
    });
  }

  meet(need: Need): Claim | TidegateError {
    return meet(need, this.#claims.values(), Date.now());
  }

  /** Checks the tokens of one policy again, or of all. */
  review(policyName?: string): void {
    const { policies, hosts, signal } = this.terms;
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
    this.#turns.take('', review).catch(() => {});
  }

  #changed(): void {
    if (this.terms.signal.aborted) return;
    const nowMs = Date.now();
    for (const [key, { token }] of this.#claims) if (token.expiresAtMs <= nowMs) this.#claims.delete(key);
    const lifetimesMs = [...this.#claims.values()].map(({ token }) => token.expiresAtMs - nowMs);
    clearTimeout(this.#nextExpiry);
    this.#nextExpiry = setTimeout(() => this.#changed(), Math.min(MAX_TIMER_MS, ...lifetimesMs));
    this.terms.onChange();
  }
}
