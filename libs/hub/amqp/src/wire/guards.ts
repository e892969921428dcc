import rhea from 'rhea';
import { TidegateError } from '#core/base';
import { damaged, OUTCOMES, TERMINI } from './encoding.js';
import { intercept, type RheaConnection } from './rhea-internals.js';

/** The standard's least. Below it rhea would never finish cutting a message into frames. */
const MIN_FRAME_BYTES = 512;
const MIN_IDLE_TIMEOUT_MS = 1000;
/** rhea visits each number of a range, and a session holds far fewer deliveries than this. */
const MAX_DISPOSITION_RANGE = 8192;
const FIELDS_BEFORE_STATE = 4;

const tooMany = (what: string, limit: number) =>
  new TidegateError(
    'connection.full',
    `A connection may have ${limit} ${what}.`,
    'Close some, use another connection, or raise TIDEGATE_MAX_AMQP_LINKS.',
  );

/** rhea takes a peer's numbers on trust. These checks bound what they can cost, and keep them off the console. */
export function guard(connection: RheaConnection, maxLinks: number): void {
  const sessions = () => Object.values(connection.local_channel_map);

  intercept(connection, 'open', ({ performative }, proceed) => {
    proceed();
    const isBelow = (value: number | undefined, least: number) => value && !(value >= least);
    if (
      isBelow(performative.max_frame_size, MIN_FRAME_BYTES) ||
      isBelow(performative.idle_time_out, MIN_IDLE_TIMEOUT_MS)
    ) {
      throw new TidegateError(
        'frame.invalid',
        `The hub needs a max-frame-size of ${MIN_FRAME_BYTES} or more, and an idle-time-out of ${MIN_IDLE_TIMEOUT_MS} ms or more.`,
      );
    }
  });

  intercept(connection, 'begin', (_, proceed) => {
    if (!connection.is_remote_open()) throw damaged();
    if (sessions().length >= maxLinks) throw tooMany('sessions', maxLinks);
    proceed();
  });

  intercept(connection, 'attach', ({ performative: { name, source, target } }, proceed, session) => {
    if (typeof name !== 'string' || !session?.is_remote_open() || name in session.links) throw damaged();
    if ([source, target].some((end) => end?.descriptor && !TERMINI.has(end.descriptor.value))) throw damaged();
    // A link that the hub has ended counts until the peer lets go of it too.
    if (sessions().flatMap(({ links }) => Object.keys(links)).length >= maxLinks) throw tooMany('links', maxLinks);
    proceed();
  });

  intercept(connection, 'disposition', ({ performative: { first, last, state, value } }, proceed) => {
    // rhea takes a state that is spelled out as null for an unknown one.
    if (rhea.types.unwrap(state) === null) value.length = FIELDS_BEFORE_STATE;
    else if (state && !OUTCOMES.has(state.descriptor?.value)) throw damaged();
    const isId = (id: number) => id === id >>> 0;
    const end = last ?? first;
    if (!isId(first) || !isId(end) || end - first > MAX_DISPOSITION_RANGE) throw damaged();
    proceed();
  });

  intercept(connection, 'flow', ({ performative }, proceed, session) => {
    const { handle = -1, drain, link_credit: credit = 0 } = performative;
    if (drain && credit > 0 && session?.remote.handles[handle]?.is_receiver()) throw damaged();
    // A peer leaves these out until it has heard from the hub, and rhea would then reckon its credit as NaN.
    performative.next_incoming_id ??= 0;
    performative.delivery_count ??= 0;
    proceed();
  });
}
