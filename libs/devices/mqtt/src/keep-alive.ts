import type { Disconnect } from '#core/api';
import type { PacketSocket } from './packet-socket.js';

/** Ends a connection from which nothing has come for one and a half times its keep-alive. */
export function watchKeepAlive(
  socket: PacketSocket,
  seconds: number,
  close: (why: Disconnect) => void,
): NodeJS.Timeout {
  const idleMs = seconds * 1500;
  const idle = setTimeout(() => {
    if (socket.isHeld) idle.refresh();
    else close({ code: 'keep-alive', reason: `Nothing came for ${idleMs / 1000} s, which is past its keep-alive.` });
  }, idleMs);
  return idle;
}
