// Loaded before each service, so that the harness can set this one process's clock wrong, and weigh its heap.
const RealDate = Date;
let aheadMs = 0;
const now = () => RealDate.now() + aheadMs;

globalThis.Date = new Proxy(RealDate, {
  construct: (target, args, subclass) => Reflect.construct(target, args.length > 0 ? args : [now()], subclass),
  get: (target, name) => (name === 'now' ? now : target[name]),
});

process.on('message', (request) => {
  if (request !== 'weigh') return void (aheadMs = request.clockAheadMs);
  // Buffers are counted as free only by the collection after the one that frees them.
  globalThis.gc();
  globalThis.gc();
  const { heapUsed, external } = process.memoryUsage();
  process.send({ liveBytes: heapUsed + external });
});
process.on('disconnect', () => process.exit(1));
