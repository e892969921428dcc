// All that is used of rhea beyond its typed interface, which is why its version is pinned.
import rhea, { type Connection, type Delivery, type Receiver, type Sender, type Session } from 'rhea';

interface LinkInternals {
  credit: number;
  delivery_count: number;
  /** Says whether the next flow frame has the drain flag. */
  _get_drain: () => boolean;
  readonly session: RheaSession;
  readonly connection: RheaConnection;
  readonly state: { open_requests: number };
  readonly local: { readonly attach: { snd_settle_mode: number; rcv_settle_mode: number; max_message_size: number } };
}
export type RheaSender = LinkInternals & Sender;
export type RheaReceiver = LinkInternals & Receiver;
export type RheaLink = RheaSender | RheaReceiver;
export type RheaDelivery = Delivery & { settled: boolean; remote_settled: boolean };

export type RheaSession = Session & {
  readonly links: Record<string, RheaLink>;
  readonly remote: { readonly handles: Record<number, RheaLink> };
  _write_flow(link: RheaLink): void;
  readonly outgoing: {
    readonly next_delivery_id: number;
    readonly next_pending_delivery: number;
    readonly deliveries: { get_tail(): Delivery | undefined };
    transfer_window(): number;
    process(): void;
  };
};

export type RheaConnection = Connection & {
  readonly local_channel_map: Record<number, RheaSession>;
  readonly remote_channel_map: Record<number, RheaSession>;
  /** The size of the frame whose rest it waits for. */
  readonly frame_size?: number;
  accept(socket: { on(): void; write(bytes: Buffer): void; end(): void }): void;
  input(bytes: Buffer): void;
  eof(): void;
  /** Writes what is due, which rhea otherwise does on the next tick. */
  _process(): void;
  /** With no performative, it is a sign of life. */
  _write_frame(channel: number, performative?: Outgoing, payload?: Buffer): void;
};

interface Outgoing {
  readonly constructor: { readonly descriptor: { readonly numeric: number } };
  readonly value: unknown[];
  handle_max?: number;
}

export interface Described {
  readonly descriptor?: { readonly value: unknown };
}

interface Performatives {
  open: { max_frame_size?: number; idle_time_out?: number };
  begin: object;
  attach: { name: string; source?: Described; target?: Described };
  flow: { next_incoming_id?: number; delivery_count?: number; handle?: number; drain?: boolean; link_credit?: number };
  transfer: { handle: number; more?: boolean; aborted?: boolean };
  disposition: { first: number; last?: number; state?: Described; value: unknown[] };
  detach: { handle: number };
}

export interface Frame<Name extends keyof Performatives> {
  readonly channel: number;
  readonly performative: Performatives[Name];
  payload?: Buffer;
}

/** Sees each frame of one kind before rhea does. What `handle` throws ends the connection. */
export function intercept<Name extends keyof Performatives>(
  connection: RheaConnection,
  name: Name,
  handle: (frame: Frame<Name>, proceed: () => void, session: RheaSession | undefined) => void,
): void {
  const original = Reflect.get(connection, `on_${name}`) as (frame: Frame<Name>) => void;
  Reflect.set(connection, `on_${name}`, (frame: Frame<Name>) =>
    handle(frame, () => original.call(connection, frame), connection.remote_channel_map[frame.channel]),
  );
}

export const outcomeOf = (name: 'accepted' | 'released'): unknown =>
  (Reflect.get(rhea.message, name) as () => { described(): unknown })().described();
