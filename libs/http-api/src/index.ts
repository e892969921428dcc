export { AccessGuard, Public, Requires } from './access-guard.js';
export { azureErrorCode } from './faults.js';
export { sentBytes, unpacked, UnparsedBody } from './bodies.js';
export { forward } from './forward.js';
export { createHttpApp, servePlain, servePublicly } from './http-app.js';
export { serveOpenApi } from './open-api.js';
export { sendJsonArray, sendEventStream } from './streaming.js';
