/** Aborts on Ctrl-C, on a request to end, or when the terminal closes. */
export function untilInterrupted(): AbortSignal {
  const interrupted = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => interrupted.abort());
  process.stdout.on('error', () => interrupted.abort());
  return interrupted.signal;
}
