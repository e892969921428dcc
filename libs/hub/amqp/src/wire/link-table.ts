import { damaged } from './encoding.js';
import { ReceivingLink, type WorkListener } from './receiving-link.js';
import { SendingLink } from './sending-link.js';
import type { Pipe } from './pipe.js';
import {
  intercept,
  type RheaConnection,
  type RheaLink,
  type RheaReceiver,
  type RheaSender,
  type RheaSession,
} from './rhea-internals.js';

export interface LinkListener extends WorkListener {
  onLink(link: ReceivingLink | SendingLink): void;
}

/** The links of one connection, kept in step with the peer's frames. */
export class LinkTable {
  readonly #links = new Map<RheaLink, ReceivingLink | SendingLink>();

  constructor(connection: RheaConnection, pipe: Pipe, listener: LinkListener) {
    const add = (end: RheaLink, link: ReceivingLink | SendingLink) => {
      this.#links.set(end, link);
      listener.onLink(link);
    };
    connection.on('sender_open', ({ sender }: { sender: RheaSender }) => add(sender, new SendingLink(sender, pipe)));
    connection.on('receiver_open', ({ receiver }: { receiver: RheaReceiver }) =>
      add(receiver, new ReceivingLink(receiver, listener)),
    );
    connection.on('session_close', ({ session }: { session: RheaSession }) => this.abandon(session));

    intercept(connection, 'transfer', (frame, proceed, session) => {
      const end = session?.remote.handles[frame.performative.handle];
      const link = end && this.#links.get(end);
      if (!(link instanceof ReceivingLink && end?.has_credit())) throw damaged();
      link.gather(frame);
      proceed();
    });
    for (const name of ['flow', 'disposition'] as const) {
      intercept(connection, name, (_, proceed, session) => {
        if (!session) throw damaged();
        proceed();
        // This happens at once, so that an outcome counts even if a detach follows it in the same read.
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

  /** Wakes the links of one session, or all. */
  wake(session?: RheaSession): void {
    for (const end of session ? Object.values(session.links) : this.#links.keys()) {
      const link = this.#links.get(end);
      if (link instanceof SendingLink) link.wake();
    }
  }

  abandon(session?: RheaSession): void {
    for (const end of session ? Object.values(session.links) : this.#links.keys()) {
      this.#links.get(end)?.abandon();
      this.#links.delete(end);
    }
  }
}
