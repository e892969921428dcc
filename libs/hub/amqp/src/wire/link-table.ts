import { damaged } from './encoding.js';
import { Inlet, type InletListener } from './receiving-link.js';
import { Outlet } from './sending-link.js';
import type { Pipe } from './pipe.js';
import {
  intercept,
  type RheaConnection,
  type RheaLink,
  type RheaReceiver,
  type RheaSender,
  type RheaSession,
} from './rhea-internals.js';

export interface LinkListener extends InletListener {
  onLink(link: Inlet | Outlet): void;
}

/** The links of one connection, kept in step with the peer's frames. */
export class LinkTable {
  readonly #links = new Map<RheaLink, Inlet | Outlet>();

  constructor(connection: RheaConnection, pipe: Pipe, listener: LinkListener) {
    const add = (end: RheaLink, link: Inlet | Outlet) => {
      this.#links.set(end, link);
      listener.onLink(link);
    };
    connection.on('sender_open', ({ sender }: { sender: RheaSender }) => add(sender, new Outlet(sender, pipe)));
    connection.on('receiver_open', ({ receiver }: { receiver: RheaReceiver }) =>
      add(receiver, new Inlet(receiver, listener)),
    );
    connection.on('session_close', ({ session }: { session: RheaSession }) => this.abandon(session));

    intercept(connection, 'transfer', (frame, proceed, session) => {
      const end = session?.remote.handles[frame.performative.handle];
      const link = end && this.#links.get(end);
      if (!(link instanceof Inlet && end?.has_credit())) throw damaged();
      link.gather(frame);
      proceed();
    });
    for (const name of ['flow', 'disposition'] as const) {
      intercept(connection, name, (_, proceed, session) => {
        if (!session) throw damaged();
        proceed();
        // At once, so that an outcome counts even if a detach follows it in the same read.
        session.outgoing.process();
        this.wake(session);
      });
    }
    intercept(connection, 'detach', ({ performative: { handle } }, proceed, session) => {
      const end = session?.remote.handles[handle];
      // Python's client detaches links after it has ended their session.
      if (!end) return;
      proceed();
      this.#links.get(end)?.close();
      this.#links.delete(end);
      // rhea would free the name two ticks later, and the handle never.
      end.close();
      connection._process();
      end.remove();
      delete session.remote.handles[handle];
    });
  }

  /** Those of one session, or all. */
  wake(session?: RheaSession): void {
    for (const end of session ? Object.values(session.links) : this.#links.keys()) {
      const link = this.#links.get(end);
      if (link instanceof Outlet) link.wake();
    }
  }

  abandon(session?: RheaSession): void {
    for (const end of session ? Object.values(session.links) : this.#links.keys()) {
      this.#links.get(end)?.abandon();
      this.#links.delete(end);
    }
  }
}
