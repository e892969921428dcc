import { SERVICES } from '#clients/local-stack';
import { itemAt } from '#core/base';

export type Service = (typeof SERVICES)[number];
type Daemon = 'kafka' | 'postgres';

export const WORKERS = ['processor', 'aggregator', 'dataset-store'] as const;
const DAEMONS = ['kafka', 'postgres'] as const;
const PROCESSES = [...SERVICES, ...DAEMONS];
/** Devices to gateways, HTTP clients to the API, all services to a broker, and one replica to Postgres. */
const LINKS = ['mqtt', 'http', 'kafka', ...SERVICES.map((service) => `${service}>postgres` as const)] as const;
export type LinkName = (typeof LINKS)[number];

export type Fault =
  | { readonly kind: 'kill' | 'freeze'; readonly target: Service | Daemon }
  | { readonly kind: 'full-disk'; readonly target: Daemon }
  | { readonly kind: 'wrong-clock' | 'scale-up' | 'scale-down'; readonly target: Service }
  | { readonly kind: 'cut' | 'stall' | 'half-open' | 'lose-replies'; readonly target: LinkName }
  | { readonly kind: 'retention'; readonly target: 'stream' };

export type PlannedFault = Fault & {
  /** Since the fault before it. */
  readonly afterMs: number;
  /** Chooses the replica, the partition whose leader is hit, and the way that a clock is wrong. */
  readonly pick: number;
};

/** Faults that begin one after another, last together for `holdMs`, and heal at once. */
export interface Round {
  readonly faults: readonly PlannedFault[];
  readonly holdMs: number;
}

export interface ScheduleOptions {
  readonly seed: number;
  readonly faults: number;
  /** The most faults in a round. */
  readonly mix: number;
  readonly brokers: number;
}

/** The longest outlasts a lease, and the deadline of a call to Kafka. */
const HOLDS_MS = [500, 2000, 5000, 12_000];
const MOST_AFTER_MS = 400;
const EXTRA_LEADER_KILLS = 12;

const pairs = <Kind, Target>(kinds: readonly Kind[], targets: readonly Target[]) =>
  kinds.flatMap((kind) => targets.map((target) => ({ kind, target })));

export const EVERY_FAULT: readonly Fault[] = [
  ...pairs(['kill', 'freeze'] as const, PROCESSES),
  ...pairs(['full-disk'] as const, DAEMONS),
  ...pairs(['wrong-clock'] as const, WORKERS),
  ...pairs(['scale-up', 'scale-down'] as const, SERVICES),
  ...pairs(['cut', 'stall', 'half-open'] as const, LINKS),
  // Nothing in the load makes `service-gateway` commit.
  ...pairs(
    ['lose-replies'] as const,
    LINKS.filter((link) => link !== 'service-gateway>postgres'),
  ),
  { kind: 'retention', target: 'stream' },
];

export const describeFault = ({ kind, target }: Fault): string => `${kind} ${target}`;

/** Deals faults like cards, so that each has come once before any comes again. */
export function schedule({ seed, faults, mix, brokers }: ScheduleOptions): Round[] {
  const below = seeded(seed);
  const leaderKills = Array<Fault>(brokers > 1 ? EXTRA_LEADER_KILLS : 0).fill({ kind: 'kill', target: 'kafka' });
  const rounds: Round[] = [];
  let deck: Fault[] = [];
  for (let left = faults; left > 0;) {
    if (deck.length === 0) deck = [...EVERY_FAULT, ...leaderKills];
    const dealt: PlannedFault[] = [];
    for (let room = Math.min(left, 1 + below(mix)); room > 0; room--) {
      const fitting = deck.filter((card) => !dealt.some((other) => clash(card, other)));
      if (fitting.length === 0) break;
      const card = itemAt(fitting, below(fitting.length));
      deck.splice(deck.indexOf(card), 1);
      dealt.push({ ...card, afterMs: below(MOST_AFTER_MS), pick: below(12) });
    }
    dealt.sort((a, b) => precedence(b) - precedence(a));
    rounds.push({ faults: dealt, holdMs: itemAt(HOLDS_MS, below(HOLDS_MS.length)) });
    left -= dealt.length;
  }
  return rounds;
}

const isOfLink = ({ kind }: Fault) => ['cut', 'stall', 'half-open', 'lose-replies'].includes(kind);

/** A process or a link can be in one bad state at a time. */
const clash = (a: Fault, b: Fault) => a.target === b.target && isOfLink(a) === isOfLink(b);

/** Higher goes first: retention is set through the API, and a reply can be lost only while there are some. */
const precedence = ({ kind }: Fault) => ['lose-replies', 'retention'].indexOf(kind);

/** Gives whole numbers below a bound, from a linear congruential generator. */
function seeded(seed: number): (bound: number) => number {
  let state = Math.imul(seed, 0x9e3779b1);
  return (bound) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}
