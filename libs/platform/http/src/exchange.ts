import type { Socket } from 'node:net';
import type { FastifyReply } from 'fastify';

const openExchanges = new WeakMap<Socket, Set<() => void>>();

/** Calls back once, when the answer is sent or the caller has left. One that is queued behind another never closes by itself. */
export function whenOver({ raw: answer, request: { socket } }: FastifyReply, callback: () => void): void {
  if (answer.destroyed || socket.destroyed) return callback();
  const open = openExchanges.get(socket) ?? watch(socket);
  const end = () => void (open.delete(end) && callback());
  open.add(end);
  answer.once('close', end);
}

function watch(socket: Socket): Set<() => void> {
  const open = new Set<() => void>();
  socket.once('close', () => open.forEach((end) => end()));
  openExchanges.set(socket, open);
  return open;
}
